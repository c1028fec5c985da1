"""Where a network comes from: files and the generator."""
