"""The additive mixed model: a curve for each number, an effect for each level and task."""
