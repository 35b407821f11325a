"""Plain baselines that show whether sharing between tasks helps at all."""
