"""Checks that a module is valid, after reading and after each pass."""
