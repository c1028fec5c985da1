"""The replay of history through the engine, for training and evaluation."""
