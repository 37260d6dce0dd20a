"""Compiled inner loops: the only importer of Numba."""
