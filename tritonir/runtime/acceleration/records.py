"""What `accelerate` did with each kernel, and the table that shows it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tritonir.diagnostics import printable

_NAME_WIDTH = 48
_HEADINGS = ("kernel", "launches", "stock us", "now us", "gain", "GB/s", "facts")


class Settings(NamedTuple):
    variants: int
    choose: str
    prove: bool = False


class Timing(NamedTuple):
    """Seconds for one launch, and the bytes of its tensors: 0 if it cannot have moved them all."""

    stock: float
    variant: float
    bytes: int


@dataclass
class VariantRecord:
    """A specialised kernel, or the stock one. `timings` go by the size class of a launch."""

    facts: list[str] = field(default_factory=list)
    condition: str = ""
    launches: int = 0
    timings: dict[int, Timing] = field(default_factory=dict)


@dataclass
class KernelRecord:
    """`note` says why launches ran the stock kernel, if they did."""

    name: str
    stock: VariantRecord = field(default_factory=VariantRecord)
    variants: list[VariantRecord] = field(default_factory=list)
    note: str = ""


@dataclass
class State:
    """`dispatchers` go by the `id` of a kernel, and `kept` counts variants by `Host.budget`.

    `first_values` has, for a function's source, each argument's value, or None once it has changed.
    """

    settings: Settings
    records: list[KernelRecord] = field(default_factory=list)
    dispatchers: dict[int, Any] = field(default_factory=dict)
    kept: Counter[str] = field(default_factory=Counter)
    first_values: dict[str, dict[str, int | None]] = field(
        default_factory=lambda: defaultdict(dict)
    )


def table(kernels: Sequence[KernelRecord]) -> str:
    rows = [_HEADINGS, *(row for kernel in kernels for row in _rows(kernel))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), facts])
        for name, *numbers, facts in rows
    ]
    gaining = sum(any(variant.launches for variant in kernel.variants) for kernel in kernels)
    return "\n".join(
        [*lines, f"tritonir: {gaining} of {len(kernels)} kernels ran a faster variant"]
    )


def _rows(kernel: KernelRecord) -> Iterator[tuple[str, ...]]:
    name = printable(kernel.name)
    if len(name) > _NAME_WIDTH:  # torch.compile's names differ at their ends.
        name = f"{name[: _NAME_WIDTH - 15]}...{name[-12:]}"
    for variant in kernel.variants:
        yield name, *_numbers(variant), printable(", ".join(variant.facts))
        name = ""
    if kernel.stock.launches or not kernel.variants:
        why = kernel.note or "no variant is faster"
        yield name, *_numbers(kernel.stock), printable(f"stock: {why}")


def _numbers(record: VariantRecord) -> tuple[str, ...]:
    if not record.timings:
        return str(record.launches), "-", "-", "-", "-"
    stock, variant, moved = record.timings[max(record.timings)]
    times = f"{stock * 1e6:.1f}", f"{variant * 1e6:.1f}"
    speed = f"{moved / variant / 1e9:.0f}" if moved else "-"
    return str(record.launches), *times, f"{stock / variant:.2f}x", speed
