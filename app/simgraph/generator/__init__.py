"""Invented networks with the shape of real ones: `settings` describes one, `network` generates it."""
