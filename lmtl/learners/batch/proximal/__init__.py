"""Convex learners that one accelerated proximal solver fits, each with a penalty of its own."""
