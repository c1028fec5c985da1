"""Replays history through the engine: metrics, the papers' experiments and reports."""
