"""What the parser refuses, so that no input can exhaust time, memory or the stack."""

MAX_FILE_BYTES = 64 * 2**20
MAX_NESTING = 64
"""Of regions in regions, and of attributes, types or locations in each other, aliases included."""
MAX_EXPANSION = 2**20
"""Characters that the aliases in one attribute, type or location may stand for."""
MAX_RESULTS = 2**16
"""Of one op."""
