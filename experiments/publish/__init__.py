"""The last stage: runs copied into results/, and the check that they still hold."""
