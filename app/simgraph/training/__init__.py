"""Fits the feed's ranker and who-to-follow's blend, and judges them on data that they have not seen."""
