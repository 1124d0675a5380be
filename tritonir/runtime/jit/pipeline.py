"""The passes that the JIT runs, and the variants of them that a guard calls for."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from tritonir.runtime.jit.fingerprint import fingerprint
from tritonir.transforms.framework.base import Pass

if TYPE_CHECKING:
    from tritonir.launches.launch import Launch


@dataclass(frozen=True, eq=False)
class Pipeline:
    """`replaces_buffer_pass` turns Triton's own off. `guard` is that of the `PassContext`.

    `is_reported` is false of a variant that only stands beside a kernel with a report of its own.
    """

    passes: tuple[Pass, ...]
    key: str
    replaces_buffer_pass: bool
    guard: str = "launch"
    is_reported: bool = True
    launch: Launch | None = None
    proves: bool = False

    @classmethod
    def of(cls, passes: Iterable[Pass], *, proves: bool = False) -> Pipeline:
        passes = tuple(passes)
        key = fingerprint(passes) + "-proved" * proves
        return cls(passes, key, any(item.name == "buffer-ops" for item in passes), proves=proves)

    @property
    def root_key(self) -> str:
        """The key of the pipeline that the user gave, of which this may be a variant."""
        return self.key.partition("/")[0]

    @cached_property
    def fallback(self) -> Pipeline:
        """With no condition. Triton's pass stays off: it would not check."""
        return self._variant("fallback", "none", is_reported=False)

    @cached_property
    def unconditional(self) -> Pipeline:
        """The same, for a kernel that may never get another variant."""
        return self._variant("unconditional", "none", is_reported=True)

    @cached_property
    def self_checking(self) -> Pipeline:
        """For a kernel whose launches we cannot check."""
        return self._variant("in-kernel", "kernel", is_reported=True)

    @cached_property
    def exported(self) -> Pipeline:
        """For whoever takes the code out of a kernel whose launches we do check."""
        return self._variant("exported", "kernel", is_reported=False)

    def for_launch(self, launch: Launch | None) -> Pipeline:
        """For a launch that fails the condition, and those like it. None asks for no condition."""
        if launch is None or not self.replaces_buffer_pass:
            return self.fallback
        figures = [
            (each.offset, each.buffer.size) if isinstance(each, tuple) else each
            for each in launch.arguments
        ]
        digest = hashlib.sha256(f"{launch.grid}{figures}".encode()).hexdigest()
        return replace(self, key=f"{self.key}/for-{digest}", launch=launch)

    def _variant(self, name: str, guard: str, *, is_reported: bool) -> Pipeline:
        if self.guard != "launch":
            return self
        return replace(self, key=f"{self.key}/{name}", guard=guard, is_reported=is_reported)
