"""Methods that regress on a few linear combinations of the predictors."""
