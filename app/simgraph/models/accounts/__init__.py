"""Who to follow: the ties between users, and the models that suggest new ones."""
