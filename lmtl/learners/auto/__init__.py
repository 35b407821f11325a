"""The default learner: a multitask Gaussian process that tunes itself."""
