"""Post models: each scores the live posts for one user."""
