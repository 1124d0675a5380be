"""Checks against Triton, NumPy or a GPU, over more files than the tests have time for."""
