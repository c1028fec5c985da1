"""Attacks on the feed, staged on any data."""
