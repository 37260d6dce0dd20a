"""Choose a linear model from a table."""
