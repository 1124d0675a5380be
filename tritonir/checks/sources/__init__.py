"""Finds the kernels and launches in what a user names: files, caches, recordings and logs."""
