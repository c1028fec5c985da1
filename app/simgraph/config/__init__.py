"""A home's settings, its database, and how much room its work needs."""
