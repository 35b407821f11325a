"""What a fitted model does with a table's columns and tasks, in the user's names and units."""
