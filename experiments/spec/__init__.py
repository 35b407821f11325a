"""Stage 1: what is asked. A spec file, with the options of a run applied. No data is read."""
