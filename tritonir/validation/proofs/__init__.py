"""Proves that a rewritten kernel does what the original does, or finds a launch where not."""
