"""A pass that changes a kernel's results, so that a stale kernel shows."""

from dataclasses import dataclass

from tritonir.rewrite import Builder
from tritonir.transforms.framework.base import Pass


@dataclass(frozen=True)
class AddInstead(Pass):
    """Each `a + b` on floats becomes `a + amount`."""

    name = "add-instead"
    amount: float

    def run(self, module, context):
        for op in module.walk("arith.addf"):
            op.set_operand(1, Builder.before(op).constant(self.amount, op.result.type))


@dataclass(frozen=True)
class AddInsteadIf(AddInstead):
    """Only on launches that meet the condition."""

    name = "add-instead-if"
    condition: str

    def run(self, module, context):
        if context.require(module.kernel, self.condition):
            super().run(module, context)
