"""Cp, BIC and adjusted R2 against model size: a steeper price for columns picks a smaller model."""

from parsimon import BestSubset, read_table

credit = read_table("examples/data/credit.csv")
BestSubset("Balance ~ .", whole_terms=False).fit(credit).plot("criteria")
