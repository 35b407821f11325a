"""Boosted trees, on the labels and on what the additive model leaves."""
