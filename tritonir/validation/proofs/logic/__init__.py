"""Decides what follows from what, among terms."""
