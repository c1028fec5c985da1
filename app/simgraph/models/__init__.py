"""What scores posts and accounts. Models read the engine's state, and never change it."""
