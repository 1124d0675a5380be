"""Writes facts about the launch into a kernel, as assumptions or as checked conditions."""
