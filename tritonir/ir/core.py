"""The IR's tree: a module holds ops, an op holds regions, a region blocks, and a block ops.

Each part also knows the one that holds it, and each value the ops that use it. Every edit keeps
those links right.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Protocol

from tritonir.diagnostics import Diagnostic, TritonIRError
from tritonir.ir.attributes import as_attribute
from tritonir.ir.interned import Attribute
from tritonir.ir.locations import Location
from tritonir.ir.types import Type

Version = tuple[int, int]

_NO_ATTRIBUTES: Mapping[str, Attribute] = MappingProxyType({})


class Edits:
    """Counts the edits to any module, so that what was worked out from the IR can tell its age."""

    count = 0


class Value:
    """An op's result or a block's argument. `name` is a hint that the printer makes unique."""

    __slots__ = ("_loc", "_users", "index", "name", "op", "owner", "type")

    def __init__(self, type: Type, owner: Operation | Block, index: int) -> None:
        self.type = type
        self.owner = owner
        self.op = owner if isinstance(owner, Operation) else None
        self.index = index
        self.name: str | None = None
        self._loc: Location | None = None
        self._users: dict[Operation, None] = {}

    @property
    def users(self) -> list[Operation]:
        return list(self._users)

    @property
    def is_used(self) -> bool:
        return bool(self._users)

    @property
    def block(self) -> Block | None:
        owner = self.owner
        return owner if isinstance(owner, Block) else owner.block

    @property
    def loc(self) -> Location | None:
        return self.op.loc if self.op else self._loc

    def replace_uses_with(self, other: Value) -> None:
        for user in self.users:
            user.replace_operand(self, other)

    def set_type(self, type: Type) -> None:
        if type is not self.type:
            self.type = type
            self.owner.mark_changed()
            for user in self._users:
                user.mark_changed()

    def __repr__(self) -> str:
        return f"<Value %{self.name or '?'}: {self.type}>"


class Operation:
    """One op. Read its fields freely, and change them only through its methods.

    `operand_names` gives each operand's group, such as `ptr` or `mask`. The values passed to a
    successor are operands too: see `successor_operands`. `source` belongs to the printer, which
    prints an op as it was read until `changed` is set.
    """

    __slots__ = (
        "attributes",
        "block",
        "changed",
        "column",
        "line",
        "loc",
        "name",
        "next",
        "operand_names",
        "operands",
        "previous",
        "regions",
        "results",
        "source",
        "successors",
    )

    def __init__(
        self,
        name: str,
        operands: Iterable[Value] = (),
        operand_names: tuple[str, ...] = (),
        result_types: Iterable[Type] = (),
        attributes: Mapping[str, Attribute] = _NO_ATTRIBUTES,
        regions: Iterable[Region] = (),
        successors: Iterable[Block] = (),
        loc: Location | None = None,
    ) -> None:
        self.name = name
        self.operands = tuple(operands)
        self.operand_names = operand_names
        self.results: list[Value] = []
        for type_ in result_types:
            self.results.append(Value(type_, self, len(self.results)))
        self.attributes = attributes
        self.regions = tuple(regions)
        self.successors = tuple(successors)
        self.loc = loc
        self.block: Block | None = None
        self.previous: Operation | None = None
        self.next: Operation | None = None
        self.source: Any = None
        self.changed = False
        self.line = self.column = 0
        for operand in self.operands:
            operand._users[self] = None
        for region in self.regions:
            region.op = self

    @property
    def result(self) -> Value:
        (only,) = self.results
        return only

    @property
    def defined_values(self) -> list[Value]:
        """Its results, then the arguments of its blocks."""
        blocks = (block for region in self.regions for block in region.blocks)
        return [*self.results, *(argument for block in blocks for argument in block.arguments)]

    def operand(self, name: str) -> Value | None:
        """The operand of this name, or None where an optional one is absent."""
        names = self.operand_names
        return self.operands[names.index(name)] if name in names else None

    def operand_group(self, name: str) -> list[Value]:
        pairs = zip(self.operand_names, self.operands, strict=True)
        return [value for group, value in pairs if group == name]

    def successor_operands(self, index: int) -> list[Value]:
        """What a branch passes to a successor: the last operands, in the successors' order."""
        counts = [len(block.arguments) for block in self.successors]
        start = len(self.operands) - sum(counts[index:])
        return list(self.operands[start : start + counts[index]])

    def attr(self, name: str, default: Any = None) -> Any:
        """An attribute as a plain Python value."""
        found = self.attributes.get(name)
        return default if found is None else found.value

    @property
    def parent(self) -> Operation | None:
        block = self.block
        return block.region.op if block and block.region else None

    def ancestors(self) -> Iterator[Operation]:
        op = self.parent
        while op:
            yield op
            op = op.parent

    @property
    def module(self) -> Module | None:
        *_, root = self, *self.ancestors()
        region = root.block.region if root.block else None
        return region.module if region else None

    def walk(self, *names: str) -> list[Operation]:
        """This op and all inside it, in order, or those with the given names.

        The result is a snapshot, so a loop over it may edit the IR.
        """
        found = [self]
        for region in self.regions:
            region._collect(found)
        return [op for op in found if op.name in names] if names else found

    def mark_changed(self) -> None:
        self.changed = True
        Edits.count += 1

    def set_operands(self, operands: Iterable[Value], names: Sequence[str] | None = None) -> None:
        """Replace all operands. `names` is needed where their number changes."""
        old, new = self.operands, tuple(operands)
        groups = self.operand_names if names is None else tuple(names)
        if len(groups) != len(new):
            raise ValueError(f"{self.name}: {len(new)} operands for the names {groups}")
        if groups != self.operand_names or [v.type for v in old] != [v.type for v in new]:
            self.changed = True
        for value in old:
            value._users.pop(self, None)
        for value in new:
            value._users[self] = None
        self.operands, self.operand_names = new, groups
        Edits.count += 1

    def set_operand(self, index: int, value: Value) -> None:
        self.set_operands((*self.operands[:index], value, *self.operands[index + 1 :]))

    def replace_operand(self, old: Value, new: Value) -> None:
        self.set_operands(new if value is old else value for value in self.operands)

    def insert_operand(self, index: int, name: str, value: Value) -> None:
        operands, names = list(self.operands), list(self.operand_names)
        operands.insert(index, value)
        names.insert(index, name)
        self.set_operands(operands, names)

    def remove_operand(self, index: int) -> None:
        operands, names = list(self.operands), list(self.operand_names)
        del operands[index], names[index]
        self.set_operands(operands, names)

    def add_result(self, type: Type) -> Value:
        self.results.append(Value(type, self, len(self.results)))
        self.mark_changed()
        return self.results[-1]

    def remove_result(self, index: int) -> None:
        _remove_value(self.results, index)
        self.mark_changed()

    def set_attribute(self, name: str, value: Attribute | int | str) -> None:
        self.set_attributes({**self.attributes, name: as_attribute(value)})

    def remove_attribute(self, name: str) -> None:
        self.set_attributes({key: item for key, item in self.attributes.items() if key != name})

    def set_attributes(self, attributes: Mapping[str, Attribute]) -> None:
        # Ops that were written alike share one mapping, so it is replaced and never edited.
        if attributes != self.attributes:
            self.attributes = MappingProxyType(dict(attributes))
            self.mark_changed()

    def detach(self) -> None:
        """Take the op out of its block, to be inserted elsewhere."""
        if self.block:
            self.block._link(self.previous, self.next)
            self.block = self.previous = self.next = None

    def erase(self) -> None:
        if any(result._users for result in self.results):
            raise self.error(f"cannot erase '{self.name}': its result is still used")
        self.detach()
        for op in self.walk() if self.regions else (self,):
            for operand in op.operands:
                operand._users.pop(op, None)

    def diagnostic(self, message: str, *notes: str, severity: str = "error") -> Diagnostic:
        """A message that points at this op in the file that it was read from."""
        module = self.module
        placed = next((op for op in (self, *self.ancestors()) if op.line), self)
        file, text = (module.filename, module.source_line(placed.line)) if module else (None, None)
        return Diagnostic(message, file, placed.line, placed.column, text, severity, notes)

    def error(self, message: str, *notes: str) -> TritonIRError:
        return TritonIRError(self.diagnostic(message, *notes))

    def __str__(self) -> str:
        """Its text in its module. This names all values there, so it is not for use in loops."""
        module = self.module
        return module.source.print_op(module, self) if module else repr(self)

    def __repr__(self) -> str:
        return f"<Operation {self.name} at line {self.line}>"


def _remove_value(values: list[Value], index: int) -> None:
    if values[index]._users:
        raise ValueError(f"cannot remove {values[index]!r}: it is still used")
    del values[index]
    for position, value in enumerate(values):
        value.index = position


class Block:
    """Arguments and a linked list of ops. Iterating takes a snapshot."""

    __slots__ = ("arguments", "changed", "first", "last", "name", "region", "source")

    def __init__(self, argument_types: Iterable[Type] = (), name: str | None = None) -> None:
        self.arguments = [Value(type_, self, index) for index, type_ in enumerate(argument_types)]
        self.name = name
        self.region: Region | None = None
        self.first: Operation | None = None
        self.last: Operation | None = None
        self.source: Any = None
        self.changed = False

    @property
    def ops(self) -> list[Operation]:
        found, op = [], self.first
        while op:
            found.append(op)
            op = op.next
        return found

    def __iter__(self) -> Iterator[Operation]:
        return iter(self.ops)

    @property
    def parent(self) -> Operation | None:
        return self.region.op if self.region else None

    @property
    def terminator(self) -> Operation:
        """The last op. An `scf.yield` that the text leaves out is there too."""
        if self.last is None:
            raise ValueError("the block is empty")
        return self.last

    def mark_changed(self) -> None:
        # Most ops print their entry block's arguments in their own text.
        self.changed = True
        Edits.count += 1
        if self.region and self.region.op and self.region.blocks[0] is self:
            self.region.op.changed = True

    def add_argument(self, type: Type, loc: Location | None = None) -> Value:
        argument = Value(type, self, len(self.arguments))
        argument._loc = loc
        self.arguments.append(argument)
        self.mark_changed()
        return argument

    def remove_argument(self, index: int) -> None:
        _remove_value(self.arguments, index)
        self.mark_changed()

    def insert(self, op: Operation, before: Operation | None = None) -> Operation:
        """Put `op`, moving it if need be, before another of this block or at the end."""
        if op is not before:
            op.detach()
            op.block = self
            self._link(before.previous if before else self.last, op)
            self._link(op, before)
        return op

    def append(self, op: Operation) -> None:
        """Put an op that is in no block at the end."""
        last = op.previous = self.last
        if last:
            last.next = op
        else:
            self.first = op
        self.last = op
        op.block = self
        Edits.count += 1

    def _link(self, left: Operation | None, right: Operation | None) -> None:
        Edits.count += 1
        if left:
            left.next = right
        else:
            self.first = right
        if right:
            right.previous = left
        else:
            self.last = left


class Region:
    """The blocks of an op. The outermost region belongs to a module instead."""

    __slots__ = ("blocks", "module", "op")

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self.op: Operation | None = None
        self.module: Module | None = None
        self.blocks: list[Block] = []
        for block in blocks:
            self.add_block(block)

    @property
    def entry(self) -> Block:
        return self.blocks[0]

    def add_block(self, block: Block) -> Block:
        block.region = self
        self.blocks.append(block)
        return block

    def _collect(self, found: list[Operation]) -> None:
        for block in self.blocks:
            op = block.first
            while op:
                found.append(op)
                for region in op.regions:
                    region._collect(found)
                op = op.next


class Source(Protocol):
    """What the parser kept of a file, so that the module can be printed as it was read."""

    def print_module(self, module: Module) -> str: ...

    def print_op(self, module: Module, op: Operation) -> str: ...

    def line(self, number: int) -> str | None: ...


class Module:
    """The top-level ops of a file: usually one `builtin.module`, sometimes bare functions.

    `version` is the Triton that new and changed ops are written for. `header` holds comment lines
    that passes want at the top of the output.
    """

    def __init__(self, body: Block, version: Version, filename: str, source: Source) -> None:
        self.body = body
        self._version = version
        self.is_version_set = False
        self.filename = filename
        self.source = source
        self.header: list[str] = []
        Region([body]).module = self

    @property
    def version(self) -> Version:
        return self._version

    @version.setter
    def version(self, version: Version) -> None:
        """From now on, even an untouched op is written anew if this Triton spells it otherwise."""
        self._version, self.is_version_set = version, True

    @property
    def op(self) -> Operation | None:
        """The first `builtin.module`, which holds the target and the warp count."""
        return next((op for op in self.body if op.name == "builtin.module"), None)

    def attr(self, name: str, default: Any = None) -> Any:
        op = self.op
        return op.attr(name, default) if op else default

    def walk(self, *names: str) -> list[Operation]:
        return [op for top in self.body for op in top.walk(*names)]

    @property
    def functions(self) -> list[Function]:
        """Every `tt.func` that has a body."""
        found, pending = [], self.body.ops[::-1]
        while pending:
            op = pending.pop()
            if op.name == "builtin.module":
                pending += [inner for block in op.regions[0].blocks for inner in block][::-1]
            elif op.name == "tt.func" and op.regions and op.regions[0].blocks:
                found.append(Function(op))
        return found

    @property
    def kernel(self) -> Function:
        """The one public function."""
        public = [function for function in self.functions if function.is_public]
        if len(public) != 1:
            names = ", ".join(function.name for function in public) or "none"
            message = f"expected one public tt.func, the kernel, but found: {names}"
            raise TritonIRError(Diagnostic(message, self.filename))
        return public[0]

    def source_line(self, number: int) -> str | None:
        return self.source.line(number)

    def __str__(self) -> str:
        return self.source.print_module(self)


class Function:
    """A `tt.func`, whose attributes are `sym_name`, `function_type`, `arg_attrs` and so on."""

    def __init__(self, op: Operation) -> None:
        self.op = op

    @property
    def name(self) -> str:
        return str(self.op.attr("sym_name"))

    @property
    def is_public(self) -> bool:
        return bool(self.op.attr("sym_visibility", "public") == "public")

    @property
    def body(self) -> Region:
        return self.op.regions[0]

    @property
    def arguments(self) -> list[Value]:
        return self.body.entry.arguments

    @property
    def result_types(self) -> tuple[Type, ...]:
        return tuple(self.op.attr("function_type").results)

    def argument_attributes(self, index: int) -> Mapping[str, Any]:
        """Marks such as `tt.divisibility`, as plain values."""
        marks = self.op.attr("arg_attrs", ())
        return marks[index] if index < len(marks) else {}

    def argument_name(self, index: int) -> str:
        """The Python parameter's name where the IR records it, else the SSA name."""
        argument = self.arguments[index]
        return (argument.loc and argument.loc.name) or argument.name or f"arg{index}"

    def walk(self, *names: str) -> list[Operation]:
        return self.op.walk(*names)

    def __repr__(self) -> str:
        return f"<Function @{self.name}>"
