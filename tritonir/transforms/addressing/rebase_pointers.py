"""`--rebase-pointers`: splits addresses as `--buffer-ops` does, but keeps the plain accesses."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from tritonir.analysis.addresses.accesses import Access, accesses_of, moved_into, offset_span
from tritonir.analysis.addresses.splits import Split
from tritonir.analysis.addresses.splitting import Addresses, Base
from tritonir.analysis.flow.loops import kernel_test
from tritonir.analysis.integers.ranges import Ranges
from tritonir.ir import Function, Module
from tritonir.rewrite import Builder
from tritonir.rewrite.dead_code import erase_unneeded
from tritonir.semantics.ranges import signed_limits
from tritonir.transforms.addressing.materialize import Materializer
from tritonir.transforms.framework.base import Pass, PassContext


@dataclass(frozen=True)
class RebasePointers(Pass):
    """Rewrite tensors of pointers as a scalar base plus 32-bit offsets, where that is exact."""

    name = "rebase-pointers"
    reasons: ClassVar = {
        "proved": "The access is now a scalar base plus 32-bit offsets.",
        "offset-range": "Its lanes are not known to be within 2^31 elements of one scalar.",
    }

    def run(self, module: Module, context: PassContext) -> None:
        is_kernel = kernel_test(module)
        for function in module.functions:
            self._rebase(function, Ranges(function, is_kernel=is_kernel(function)), context)

    def _rebase(self, function: Function, ranges: Ranges, context: PassContext) -> None:
        addresses = Addresses(ranges, Base.REBASED)
        planned: list[tuple[Access, Split]] = []
        for access in accesses_of(function):
            split = (
                _fitting(access, addresses[access.pointers], ranges)
                if ranges.is_reachable(access.op)
                else None
            )
            if split is None:
                why = "its addresses are not known to be within 2^31 elements of one scalar"
                context.remarks.append(self.remark(access.op, "left", why, reason="offset-range"))
                continue
            planned.append((access, split))
            grounds = "it is a scalar base plus 32-bit offsets"
            context.remarks.append(self.remark(access.op, "converted", grounds, reason="proved"))
        built = Materializer()
        for access, split in planned:
            if not _is_already_rebased(access, split):
                base, offsets = built.address(split, access)
                build, type_ = Builder.before(access.op), access.pointers.type
                pointers = build.value("tt.addptr", type_, build.splat(base, type_), offsets)
                access.op.set_operand(access.op.operands.index(access.pointers), pointers)
        erase_unneeded([access.pointers for access, _ in planned] + built.created)


def _fitting(access: Access, split: Split, ranges: Ranges) -> Split | None:
    if split.obstacle:
        return None
    span = offset_span(split, access.on_active_lanes(ranges), access)
    return moved_into(split, span, signed_limits(32), access)


def _is_already_rebased(access: Access, split: Split) -> bool:
    op, base, lanes = access.pointers.op, split.uniform, split.lanes
    if op is None or op.name != "tt.addptr" or base is None or lanes is None:
        return False
    splat = op.operands[0].op
    is_own_base = splat is not None and splat.name == "tt.splat" and splat.operands[0] is base.value
    return is_own_base and lanes.kind == "value" and op.operands[1].type is lanes.type
