"""Stage 4: where cells are computed, and the store that keeps each from being done twice."""
