"""Records to findings: summaries, significance, verdicts and claims."""
