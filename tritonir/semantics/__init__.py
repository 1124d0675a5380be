"""What each integer op means, on constants and on ranges. The interpreter has its own meanings."""
