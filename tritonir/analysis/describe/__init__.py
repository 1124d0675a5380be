"""A kernel in words."""
