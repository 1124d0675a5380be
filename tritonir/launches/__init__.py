"""Launches, their memory, and conditions on them: what passes, checks and devices share."""
