"""From a module to text, which differs from the input only where a pass made a change."""
