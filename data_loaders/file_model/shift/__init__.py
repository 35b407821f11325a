"""The check of a further file against the training rows: odd rows, and broken columns."""
