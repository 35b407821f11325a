"""Saved models: the file, its encoding, the stable names, and migrations from older formats."""
