"""Thesis chapters 3 and 4: probit models fitted by expectation propagation."""
