"""What platforms and their collectors write. Each reader turns one JSON object into entries."""
