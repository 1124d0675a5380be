"""Passes that remove work without changing any result."""
