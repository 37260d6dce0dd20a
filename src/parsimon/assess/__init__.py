"""Honest answers about a procedure: how it predicts, what it selects, and what that proves."""
