"""Evaluation on replayed history: metrics, the papers' experiments and reports."""
