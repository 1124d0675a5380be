"""Random Triton programs, and what NumPy says that they compute."""
