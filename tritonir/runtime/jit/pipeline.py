"""The passes that the JIT runs, and the variants of them that a guard calls for."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tritonir.runtime.jit.fingerprint import fingerprint
from tritonir.transforms.framework.base import Pass


@dataclass(frozen=True, eq=False)
class Pipeline:
    """`replaces_buffer_pass` turns Triton's own off. `checks_launches` allows a condition.

    `is_reported` is false of a variant that only stands beside a kernel with a report of its own.
    """

    passes: tuple[Pass, ...]
    key: str
    replaces_buffer_pass: bool
    checks_launches: bool = True
    is_reported: bool = True

    @classmethod
    def of(cls, passes: Iterable[Pass]) -> Pipeline:
        passes = tuple(passes)
        return cls(passes, fingerprint(passes), any(item.name == "buffer-ops" for item in passes))

    @property
    def root_key(self) -> str:
        """The key of the pipeline that the user gave, of which this may be a variant."""
        return self.key.partition("/")[0]

    @cached_property
    def fallback(self) -> Pipeline:
        """For a launch that fails the condition. Triton's pass stays off: it would not check."""
        unguarded = (item for item in self.passes if not _guarded(item))
        return self._variant("fallback", unguarded, is_reported=False)

    @cached_property
    def self_checking(self) -> Pipeline:
        """For a kernel whose launches we cannot check."""
        return self._variant("in-kernel", map(_with_kernel_guard, self.passes), is_reported=True)

    @cached_property
    def exported(self) -> Pipeline:
        """For whoever takes the code out of a kernel whose launches we do check."""
        return self._variant("exported", self.self_checking.passes, is_reported=False)

    def _variant(self, name: str, passes: Iterable[Pass], *, is_reported: bool) -> Pipeline:
        if not self.checks_launches:
            return self
        key = f"{self.key}/{name}"
        return Pipeline(tuple(passes), key, self.replaces_buffer_pass, False, is_reported)


def _guarded(item: Pass) -> bool:
    return dataclasses.is_dataclass(item) and getattr(item, "guard", None) == "launch"


def _with_kernel_guard(item: Any) -> Any:
    return dataclasses.replace(item, guard="kernel") if _guarded(item) else item
