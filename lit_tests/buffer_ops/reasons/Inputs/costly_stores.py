"""Scales in place of Triton's compiler, so that the test does not change with LLVM."""

from dataclasses import dataclass

from tritonir import Pass
from tritonir.transforms.framework.base import Weight


def scales(module, *, with_stock_pass):
    waves = 3 if module.walk("amdg.buffer_store") else 4
    return Weight(waves, waves, 0, 0, is_lightest=False)


@dataclass(frozen=True)
class CostlyStores(Pass):
    """From here on, a buffer store costs a wave."""

    name = "costly-stores"

    def run(self, module, context):
        context.scales = scales
