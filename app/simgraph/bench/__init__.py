"""`simadmin bench`: the speed targets, each beside its baseline in the same run."""
