"""Batch learners that minimise a loss plus a penalty on the matrix of task weights."""
