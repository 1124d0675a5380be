"""From text to a verified module, or to one diagnostic."""
