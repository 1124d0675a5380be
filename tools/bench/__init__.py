"""Benchmarks. Each reports ratios to a peer that is timed in the same run."""
