"""Folds, the cross-validation driver and the choice of a point on a path."""
