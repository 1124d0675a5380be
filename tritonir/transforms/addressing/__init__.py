"""Passes that change how an access names its addresses."""
