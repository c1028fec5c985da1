"""Spreads each share over the similarity graph."""
