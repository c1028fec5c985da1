"""Runs history through the engine, for training and evaluation."""
