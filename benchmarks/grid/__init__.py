"""Matrices of timings: every operation by data and by interface, and how the cost scales.

To profile a cell, take its name from the terminal: `tables.CELLS["lasso / wide"].call.bind()`
makes its data and returns a function of no arguments.
"""
