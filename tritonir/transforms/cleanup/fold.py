"""Constant folding."""

from __future__ import annotations

from dataclasses import dataclass

from tritonir.ir import Module
from tritonir.rewrite import apply_rules, fold
from tritonir.transforms.framework.base import Pass, PassContext


@dataclass(frozen=True)
class Fold(Pass):
    """Compute integer ops on constants, and remove those that change nothing, such as `x + 0`."""

    name = "fold"

    def run(self, module: Module, context: PassContext) -> None:
        apply_rules(module, fold)
