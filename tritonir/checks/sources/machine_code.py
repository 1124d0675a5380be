"""Registers and spills, from the code that a cache holds."""

from __future__ import annotations

import struct
from collections.abc import Iterator

from tritonir.checks.subject import Compiled
from tritonir.diagnostics import TritonIRError
from tritonir.runtime.stats import amd_stats

# Attributes in a cubin's `.nv.info` section. Each is a function's index and then its value.
_REGISTER_COUNT, _FRAME_SIZE = 0x2F, 0x11
_HAS_PAYLOAD = 4


def figures_of(assembly: str | None, cubin: bytes | None, shared_bytes: int) -> Compiled:
    if assembly is not None:
        stats = amd_stats(assembly, shared_bytes)
        return Compiled(stats.registers, stats.spills, shared_bytes)
    if cubin is None:
        return Compiled()
    try:
        found = list(_attributes(section(cubin, b".nv.info")))
    except (struct.error, LookupError, ValueError):
        raise TritonIRError("its cubin is damaged") from None
    registers, stack = (
        max((value for kind, value in found if kind == wanted), default=0)
        for wanted in (_REGISTER_COUNT, _FRAME_SIZE)
    )
    return Compiled(registers, stack // 4, shared_bytes)


def section(elf: bytes, name: bytes) -> bytes:
    start, size, count, names = struct.unpack_from("<Q10xHHH", elf, 0x28)
    headers = [struct.unpack_from("<I20xQQ", elf, start + n * size) for n in range(count)]
    for label, offset, length in headers:
        if elf.startswith(name + b"\0", headers[names][1] + label):
            return elf[offset : offset + length]
    raise LookupError(name)


def _attributes(info: bytes) -> Iterator[tuple[int, int]]:
    place = 0
    while place < len(info):
        form, kind, size = struct.unpack_from("<BBH", info, place)
        if form == _HAS_PAYLOAD and size == 8:
            yield kind, struct.unpack_from("<I", info, place + 8)[0]
        place += 4 + size * (form == _HAS_PAYLOAD)
