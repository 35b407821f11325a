"""Findings to files and terminal output. Users' text stays text in each format."""
