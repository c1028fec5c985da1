"""Who to follow: suggesting, training and evaluating."""
