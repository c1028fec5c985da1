"""Reads and writes tables, and the files of platforms and their collectors."""
