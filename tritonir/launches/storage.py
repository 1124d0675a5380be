"""Where a pointer argument lies in its storage, the allocation that it may reach."""

from __future__ import annotations

from typing import Any

UNKNOWN_BYTES = 2**63 - 1
"""Conditions only ever limit these figures from above, so this fails them all."""


def bytes_before(pointer: Any) -> int:
    """From the start of the storage to a torch tensor, a launch's `Pointer`, or a null pointer."""
    if hasattr(pointer, "storage_offset"):
        return int(pointer.storage_offset() * pointer.element_size())
    if hasattr(pointer, "buffer"):
        return int(pointer.offset) if pointer.offset >= 0 else UNKNOWN_BYTES
    return _of_number(pointer)


def bytes_after(pointer: Any) -> int:
    """From the pointer to the end of its storage."""
    if hasattr(pointer, "storage_offset"):
        return int(pointer.untyped_storage().nbytes()) - bytes_before(pointer)
    if hasattr(pointer, "buffer"):
        return max(0, int(pointer.buffer.size - pointer.offset))
    return _of_number(pointer)


def _of_number(pointer: Any) -> int:
    return 0 if isinstance(pointer, int) and pointer == 0 else UNKNOWN_BYTES


STORAGE_FIGURES = {"bytes_before": bytes_before, "bytes_after": bytes_after}
