"""Files to task data."""
