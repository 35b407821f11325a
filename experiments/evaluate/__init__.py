"""Stage 3: one cell of work: a split, tuning on its training rows, a fit and its scores."""
