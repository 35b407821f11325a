"""What the families' compiled loops share: one row interface, and BLAS."""
