"""The propagation of each share over the similarity graph."""
