"""Keeps Python's cycle collector from searching IR that is still being built."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS_PER_COLLECTION = 200_000


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """By default a sixth of the time goes on searches that free nothing."""
    usual, *older = gc.get_threshold()
    # With the threshold already up, restoring it is left to whichever thread raised it.
    raises = 0 < usual < _ALLOCATIONS_PER_COLLECTION
    if raises:
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION, *older)
    try:
        yield
    finally:
        if raises:
            gc.set_threshold(usual, *older)
