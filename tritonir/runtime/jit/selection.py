"""Which pipeline applies, here and now."""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Iterator
from typing import Any, NamedTuple

from tritonir.runtime.jit.pipeline import Pipeline


class Pin(NamedTuple):
    """`checked_source` is the one kernel source whose every launch will go through our check."""

    pipeline: Pipeline | None
    checked_source: Any = None


in_use: list[Pipeline] = []
"""The last one applies, in every thread that has none pinned."""
pin = contextvars.ContextVar[Pin | None]("pin", default=None)


def current() -> Pipeline | None:
    if pinned_here := pin.get():
        return pinned_here.pipeline
    try:
        return in_use[-1]
    except IndexError:
        return None


def current_key() -> str:
    pipeline = current()
    return pipeline.key if pipeline else ""


@contextlib.contextmanager
def pinned(pipeline: Pipeline | None, checked_source: Any = None) -> Iterator[None]:
    """Use a pipeline, or none, in this thread, whatever other threads begin or end meanwhile."""
    token = pin.set(Pin(pipeline, checked_source))
    try:
        yield
    finally:
        pin.reset(token)
