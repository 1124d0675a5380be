"""`accelerate`: runs each launch on a variant of its kernel that is faster for it."""

from __future__ import annotations

import contextlib
import sys
import threading
from typing import Literal, Self, TextIO

from tritonir.diagnostics import TritonIRError
from tritonir.runtime.acceleration.records import KernelRecord, Settings, State, table
from tritonir.runtime.installed import require_triton

_hooks = contextlib.ExitStack()
_switching = threading.RLock()
_in_use: list[Acceleration] = []
# They outlast a block, so that the next one neither compiles nor times again.
_states: dict[Settings, State] = {}


class Acceleration:
    """In force until `remove()` or the end of its `with` block. `str()` is a table by kernel."""

    def __init__(self, settings: Settings) -> None:
        self._state = _states.setdefault(settings, State(settings))
        _switch(self, is_on=True)

    @property
    def kernels(self) -> list[KernelRecord]:
        """Each kernel that this process has launched with these settings."""
        return list(self._state.records)

    def print_report(self, file: TextIO | None = None) -> None:
        """By default on stderr."""
        print(self, file=file or sys.stderr)

    def remove(self) -> None:
        _switch(self, is_on=False)

    def __str__(self) -> str:
        return table(self.kernels)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


def accelerate(
    *, variants: int = 4, choose: Literal["timing", "model"] = "timing", prove: bool = False
) -> Acceleration:
    """Speed up the Triton kernels that are launched from now on, those of torch.compile included.

    A kernel gets at most `variants` specialised copies. Each is kept only if it is timed to be
    faster; with `choose="model"` nothing is timed, and every run chooses alike. With `prove`,
    a rewrite that is not proved is not used.
    """
    if choose not in ("timing", "model"):
        raise TritonIRError(f"choose is 'timing' or 'model', not {choose!r}")
    if not isinstance(variants, int) or variants < 1:
        raise TritonIRError(f"variants is a whole number from 1 up, not {variants!r}")
    require_triton("accelerate()")
    return Acceleration(Settings(variants, choose, prove))


def _switch(acceleration: Acceleration, *, is_on: bool) -> None:
    from tritonir.runtime.acceleration.inductor_host import hook_inductor
    from tritonir.runtime.acceleration.jit_host import hook_jit

    with _switching:
        if is_on == (acceleration in _in_use):
            return
        (_in_use.append if is_on else _in_use.remove)(acceleration)
        _hooks.close()
        if _in_use:
            hook_jit(_hooks, _in_use[-1]._state)
            hook_inductor(_hooks, _in_use[-1]._state)
