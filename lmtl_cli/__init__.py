"""The lmtl command."""
