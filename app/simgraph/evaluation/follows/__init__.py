"""Tries who-to-follow models on follows that are hidden from them, and trains the blend."""
