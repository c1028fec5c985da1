"""One reader for each file format. All of them yield chunks of text cells."""
