"""Readers and writers of tables, and readers of the files of platforms and their collectors."""
