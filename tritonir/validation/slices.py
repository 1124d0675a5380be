"""Which ops some values depend on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tritonir.dialects import access_of, is_opaque, lookup
from tritonir.dialects.flow import Flow
from tritonir.ir import MemDescType, Operation, Value
from tritonir.launches.arguments import Pointer
from tritonir.validation.elements import owner_of
from tritonir.validation.inputs import Inputs

Part = Operation | Value
# How many leading operands steer an op, where the others are only passed on.
_STEERING = {"scf.for": 3, "scf.if": 1, "scf.condition": 1, "cf.cond_br": 1, "cf.switch": 1}


class Slicer:
    """Unlike the interpreter's own slices, these go through loads of memory that nothing writes."""

    def __init__(self, inputs: Inputs, flow: Flow) -> None:
        self._inputs, self._flow = inputs, flow
        launch, count = inputs.launch, len(inputs.arguments)
        written = {each.name for each in inputs.storages.values() if each.is_written}
        names = [inputs.kernel.argument_name(index) for index in range(count)]
        if launch:
            names = [
                arg.buffer.name if isinstance(arg, Pointer) else "" for arg in launch.arguments
            ]
        self._written = {index for index, name in enumerate(names) if name in written}

    def needed(self, values: Iterable[Value], reaching: Iterable[Operation]) -> set[Part] | None:
        """All that it takes to compute these values and get to these ops. None is everything."""
        found = self.parts(values, reaching)
        ops = (part for part in found if isinstance(part, Operation))
        return None if any(map(self.needs_everything, ops)) else found

    def parts(self, values: Iterable[Value], reaching: Iterable[Operation]) -> set[Part]:
        """The same, but without what only arrives through memory or calls."""
        found: set[Part] = set()
        pending: list[Part] = [*values, *(op.parent for op in reaching if op.parent)]
        while pending:
            part = pending.pop()
            if part in found:
                continue
            found.add(part)
            pending += self._sources(part) if isinstance(part, Value) else _inputs_of(part)
        return found

    def _sources(self, value: Value) -> Iterator[Part]:
        owner = owner_of(value)
        if owner:
            yield owner
        if channel := self._flow.channel(value):
            yield from channel.incoming
            yield from channel.receivers
        makers = (user for user in value.users if user.name == "ttng.tensormap_create")
        yield from (maker for maker in makers if maker.operands[0] is value)

    def needs_everything(self, op: Operation) -> bool:
        if op.name == "tt.func":
            return op is not self._inputs.kernel.op
        if access := access_of(op):
            origins = self._inputs.origins.arguments(access.address)
            return access.is_copy or not origins or not origins.isdisjoint(self._written)
        is_shared = any(isinstance(value.type, MemDescType) for value in op.operands)
        return is_shared or is_opaque(op) or op.name in ("tt.call", "ttg.warp_specialize")


def _inputs_of(op: Operation) -> Iterator[Part]:
    row = lookup(op.name)
    if op.name != "tt.func" and op.parent:
        yield op.parent
    if op.name != "tt.func" and not (row and row.flows):
        yield from op.operands
        yield from op.walk()[1:]
        return
    ends = [block.terminator for region in op.regions for block in region.blocks]
    for steering in (op, *ends):
        yield from steering.operands[: _STEERING.get(steering.name, 0)]
