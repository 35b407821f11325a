"""Stage 5: outcomes as tidy records, and the folder that holds them."""
