"""Thesis chapters 6 and 7: learners that keep one summary a task."""
