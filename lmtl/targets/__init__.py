"""Regression targets as the learners see them: in one unit, and without wild labels."""
