"""Mixed-effects models: weights that all tasks share, and a few that each task has of its own."""
