"""A table of cells, and what a cell means as a number, a date or a name."""
