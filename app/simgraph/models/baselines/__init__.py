"""The published methods that the default feed is compared with."""
