"""Treatment effects from balancing weights: estimators, intervals and diagnostics."""
