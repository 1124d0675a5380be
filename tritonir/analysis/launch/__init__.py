"""Bounds in terms of a launch's arguments and grid."""
