"""Pieces of text that know no op: tokens, types, names, and what is kept of a file."""
