"""Ties to other networks' live services, one folder for each."""
