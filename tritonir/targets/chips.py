"""One row for each family of chips, with all that differs from one to the next."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tritonir.ir import Version


class BufferSupport(NamedTuple):
    """What Triton's buffer ops can do on a chip. A version is the first that does it rightly.

    `emulates_atomics`: LLVM makes most plain atomics a compare-and-swap loop. `copy_bits` are the
    widths of a copy into shared memory.
    """

    atomics_since: Version | None
    cache_modifiers_since: Version | None
    emulates_atomics: bool = False
    has_bf16_atomics: bool = False
    copy_bits: tuple[int, ...] = ()


class Banks(NamedTuple):
    """Shared memory's banks. Consecutive lanes run together, as many as fill the banks once.

    `crossed` has the exception for reads of 128 bits: the XORs by which lanes of one phase differ.
    The `known_` fields list the widths for which there is a vendor's document or a measurement.
    """

    reading: int = 32
    writing: int = 32
    crossed: tuple[int, ...] = ()
    known_reads: tuple[int, ...] = ()
    known_writes: tuple[int, ...] = ()


class TransposingRead(NamedTuple):
    """The addresses come from `registers` register bits, `lanes` lane bits, then the others."""

    instruction: str
    bits: int
    registers: int
    lanes: int


class Chip(NamedTuple):
    """`shared_kib` is what one workgroup may allocate. `transposing` goes by an element's bits."""

    family: str
    shared_kib: int = 64
    cache_line_bytes: int = 128
    banks: Banks = Banks()
    buffers: BufferSupport | None = None
    mfma_version: int = 0
    transposing: Mapping[int, TransposingRead] = {}


_ALL = (32, 64, 128)
_QUADS = (1, 2, 20)
_RDNA3_BUFFERS = BufferSupport((3, 9), (3, 8), emulates_atomics=True)
_NVIDIA = Chip("nvidia", 48, banks=Banks(known_reads=_ALL, known_writes=_ALL))

# AMD's go by the start of the name, and the first that fits counts. The families are Triton's.
AMD_CHIPS = {
    "gfx908": Chip("cdna1", 64, 64, Banks(crossed=_QUADS), mfma_version=1),
    "gfx90a": Chip(
        "cdna2", 64, 64, Banks(crossed=_QUADS), BufferSupport((3, 9), None, True), mfma_version=2
    ),
    "gfx94": Chip(
        "cdna3",
        banks=Banks(crossed=_QUADS, known_reads=_ALL, known_writes=(128,)),
        buffers=BufferSupport((3, 3), (3, 3), copy_bits=(32,)),
        mfma_version=3,
    ),
    "gfx950": Chip(
        "cdna4",
        shared_kib=160,
        banks=Banks(64, 32, (1, 2, 12, 20), known_reads=_ALL, known_writes=(64,)),
        buffers=BufferSupport((3, 6), (3, 3), has_bf16_atomics=True, copy_bits=(32, 128)),
        mfma_version=4,
        transposing={
            16: TransposingRead("ds_read_b64_tr_b16", 64, 0, 2),
            8: TransposingRead("ds_read_b64_tr_b8", 64, 0, 1),
        },
    ),
    "gfx101": Chip("rdna1", banks=Banks(crossed=_QUADS)),
    "gfx103": Chip("rdna2", banks=Banks(crossed=_QUADS)),
    "gfx117": Chip("rdna4m", banks=Banks(crossed=_QUADS), buffers=_RDNA3_BUFFERS),
    "gfx11": Chip(
        "rdna3",
        banks=Banks(crossed=_QUADS, known_reads=_ALL),
        buffers=_RDNA3_BUFFERS,
    ),
    # Its buffer atomics have no scope bits.
    "gfx120": Chip("rdna4", banks=Banks(known_reads=_ALL), buffers=BufferSupport(None, (3, 8))),
    "gfx125": Chip(
        "gfx1250",
        shared_kib=320,
        banks=Banks(64, 64),
        # Its buffer atomics have one scope, whichever is asked for.
        buffers=BufferSupport(None, (3, 8)),
        transposing={
            16: TransposingRead("ds_load_tr16_b128", 128, 0, 0),
            8: TransposingRead("ds_load_tr8_b64", 64, 2, 1),
        },
    ),
}
# By compute capability, with the opt-in above 48 KiB, and for 107 the oversized mode.
_NVIDIA_SHARED_KIB = {
    "70": 96, "72": 96, "75": 64, "80": 163, "86": 99, "87": 163, "88": 99, "89": 99, "90": 227,
    "100": 227, "101": 227, "103": 227, "107": 327, "110": 227, "120": 99, "121": 99,
}  # fmt: skip


def chip_of(arch: str) -> Chip:
    """An unlisted chip gets its vendor's lower bounds."""
    if arch.isdigit():
        return _NVIDIA._replace(shared_kib=_NVIDIA_SHARED_KIB.get(arch, _NVIDIA.shared_kib))
    listed = (chip for start, chip in AMD_CHIPS.items() if arch.startswith(start))
    return next(listed, Chip(arch, cache_line_bytes=64 if len(arch) <= len("gfx942") else 128))
