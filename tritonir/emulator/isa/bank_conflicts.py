"""Count the bank conflicts of an LDS access from the addresses that its lanes really use."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from tritonir.emulator.assembly import ARCHITECTURE
from tritonir.emulator.waves import WAVE_SIZE, Waves
from tritonir.launches.dtypes import Array
from tritonir.layouts.banks import WORD_BYTES, bank_rule, lane_groups
from tritonir.targets import parse_target

_IDLE = np.uint32(0xFFFFFFFF)
_TARGET = parse_target(ARCHITECTURE)


def extra_cycles(waves: Waves, offsets: Array, size: int, *, writes: bool) -> int:
    """N - 1 for each phase whose busiest bank serves N distinct words, over all running waves."""
    taking_part = offsets.reshape(len(waves.workgroups), -1)
    if waves.lanes is not None:
        offsets = np.where(waves.lanes, offsets, _IDLE)
        running = waves.running.reshape(len(taking_part), -1).any(axis=1)
        taking_part = offsets.reshape(taking_part.shape)[running]
    # Workgroups nearly always use the same addresses as each other, and again in each iteration.
    if (taking_part == taking_part[0]).all():
        return len(taking_part) * _remembered(taking_part[0].tobytes(), size, writes)
    return _count(offsets, size, writes)


@lru_cache(maxsize=4096)
def _remembered(offsets: bytes, size: int, writes: bool) -> int:
    return _count(np.frombuffer(offsets, np.uint32).reshape(-1, WAVE_SIZE), size, writes)


def _count(offsets: Array, size: int, writes: bool) -> int:
    banks, together, _ = bank_rule(_TARGET, 128 if size == 12 else 8 * size, writes)
    phases = np.array(lane_groups(together, WAVE_SIZE))
    starts = offsets[:, phases].reshape(-1, phases.shape[1], 1).astype(np.int64)
    words = np.where(starts == _IDLE, -1, starts // WORD_BYTES + np.arange(-(-size // WORD_BYTES)))
    words = np.sort(words.reshape(len(starts), -1), axis=1)
    distinct = np.diff(words, axis=1, prepend=-1) != 0
    slots = np.arange(len(words))[:, None] * banks + words % banks
    ways = np.bincount(slots[distinct], minlength=len(words) * banks).reshape(-1, banks)
    return int(np.maximum(ways.max(axis=1) - 1, 0).sum())
