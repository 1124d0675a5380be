"""The commands: thin drivers over the Python API."""
