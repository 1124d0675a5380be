"""Which arguments each pointer may come from, and so which arguments are read and written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tritonir import dialects
from tritonir.dialects.flow import destinations, is_control_flow
from tritonir.ir import Function, MemDescType, Operation, OtherType, PointerType, Type, Value

# These take a pointer, have effects, and yet touch nothing behind it.
_HARMLESS = (
    *("tt.print", "tt.make_tensor_descriptor", "ttng.tensormap_create"),
    *("ttng.tensormap_fenceproxy_acquire", "ttng.reinterpret_tensor_descriptor"),
)


class Usage(NamedTuple):
    """`escapes`: the pointer goes where it cannot be followed, so there may be other accesses."""

    read: bool = False
    written: bool = False
    escapes: bool = False


class PointerOrigins:
    """For each pointer in a function and its callees, the arguments it may be derived from."""

    def __init__(self, function: Function) -> None:
        module = function.op.module
        self._callees = {other.name: other for other in module.functions} if module else {}
        self._function = function
        self._origins: dict[Value, set[int]] = defaultdict(set)
        self._usage: dict[int, Usage] = defaultdict(Usage)
        pointers = [argument for argument in function.arguments if is_address(argument.type)]
        self.pointer_names = [function.argument_name(pointer.index) for pointer in pointers]
        for pointer in pointers:
            self._follow(pointer.index, pointer)

    def arguments(self, pointer: Value | None) -> set[int]:
        """Argument indices. A pointer that was loaded from memory has none."""
        return set(self._origins.get(pointer, ())) if pointer else set()

    def names(self, pointer: Value | None) -> set[str]:
        return {self._function.argument_name(index) for index in self.arguments(pointer)}

    def usage(self, index: int) -> Usage:
        return self._usage[index]

    def _follow(self, index: int, argument: Value) -> None:
        pending = [argument]
        while pending:
            value = pending.pop()
            if index not in self._origins[value]:
                self._origins[value].add(index)
                for user in value.users:
                    self._record(index, user, value)
                    pending += self._derived(user, value)

    def _record(self, index: int, op: Operation, pointer: Value) -> None:
        usage = self._usage[index]
        access = dialects.access_of(op)
        if access and pointer not in (*access.data, op.operand("other")):
            usage = Usage(usage.read or access.reads, usage.written or access.writes, usage.escapes)
        elif not self._is_transparent(op):
            usage = usage._replace(escapes=True)
        self._usage[index] = usage

    def _is_transparent(self, op: Operation) -> bool:
        if op.name == "tt.call":
            return op.attr("callee") in self._callees
        if op.name in ("tt.elementwise_inline_asm", "tt.extern_elementwise"):
            return False
        return is_control_flow(op) or op.name in _HARMLESS or dialects.is_pure(op)

    def _derived(self, op: Operation, pointer: Value) -> Iterator[Value]:
        if dialects.access_of(op):
            return
        for position, operand in enumerate(op.operands):
            if operand is pointer:
                yield from self._receivers(op, position)

    def _receivers(self, op: Operation, position: int) -> list[Value]:
        """Where an operand of `op` may turn up again."""
        parent = op.parent
        if op.name == "tt.call" and (callee := self._callees.get(op.attr("callee"))):
            return [callee.arguments[position]]
        if op.name == "tt.return" and parent:
            calls = [call for other in self._callees.values() for call in other.walk("tt.call")]
            name = parent.attr("sym_name")
            return [call.results[position] for call in calls if call.attr("callee") == name]
        if op.name == "ttng.tensormap_create":
            return [op.operands[0]]
        if is_control_flow(op):
            return destinations(op, position)
        # An address stays one through integer arithmetic, but not through a comparison.
        return [] if op.name == "arith.cmpi" else list(op.results)


def is_address(type_: Type) -> bool:
    """A pointer, a tensor of pointers, or a tensor descriptor."""
    if isinstance(type_, OtherType):
        return "tensordesc" in type_.name
    return isinstance(type_.scalar, PointerType) and not isinstance(type_, MemDescType)
