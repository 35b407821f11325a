"""Stage 2: the spec made ready to run, with its learners checked and its data loaded."""
