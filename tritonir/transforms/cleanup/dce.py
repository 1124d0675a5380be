"""Dead code elimination."""

from __future__ import annotations

from dataclasses import dataclass

from tritonir import dialects
from tritonir.ir import Function, Module
from tritonir.rewrite.dead_code import erase_unneeded
from tritonir.transforms.framework.base import Pass, PassContext


@dataclass(frozen=True)
class DCE(Pass):
    """Remove ops, loop-carried values and branch results that nothing needs."""

    name = "dce"

    def run(self, module: Module, context: PassContext) -> None:
        erase_dead_code(module)


def erase_dead_code(scope: Module | Function) -> None:
    while True:
        ops = scope.walk()
        blocks = [block for op in ops for region in op.regions for block in region.blocks]
        values = [value for op in ops for value in op.results]
        erase_unneeded(values + [value for block in blocks for value in block.arguments])
        for op in reversed(scope.walk()):
            if not op.results and dialects.is_removable(op):
                op.erase()
        # An op with regions frees what they used only once it has gone.
        if len(scope.walk()) == len(ops):
            return
