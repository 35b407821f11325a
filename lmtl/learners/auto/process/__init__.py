"""The multitask Gaussian process that leads the blend."""
