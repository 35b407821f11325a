"""Online kernel learners with task relations, with and without a budget."""
