"""The training of the feed's ranker and who-to-follow's blend, judged on data that they have not seen."""
