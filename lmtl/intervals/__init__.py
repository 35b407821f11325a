"""Prediction intervals for any regression learner, calibrated on held-out errors."""

from lmtl.intervals.held_out import HeldOut
from lmtl.intervals.intervals import Intervals

__all__ = ["HeldOut", "Intervals"]
