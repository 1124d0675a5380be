"""What the code will cost: access widths, bank conflicts, conversions and shared memory."""
