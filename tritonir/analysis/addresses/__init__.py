"""Tensors of pointers, taken apart into a scalar and an offset for each lane."""
