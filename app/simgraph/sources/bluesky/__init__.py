"""Talks to Bluesky's servers. Needs the extra `bluesky`."""
