"""A form of a module that names, aliases, locations and a version's spelling do not reach."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from tritonir import dialects
from tritonir.analysis.performance.coalescing import global_accesses
from tritonir.diagnostics import TritonIRError
from tritonir.dialects.table import VERSIONS
from tritonir.ir import (
    Attribute,
    Block,
    DenseAttr,
    FloatAttr,
    IntAttr,
    Module,
    Operation,
    Region,
    Type,
    Value,
)
from tritonir.layouts import LayoutError, layout_of
from tritonir.transforms.migrate import migrate
from tritonir.transforms.migrate.step import possible_versions

_WIDTH_HINT = "contiguity"
# Names, and what Triton works out from the rest of the module.
_IGNORED = frozenset(
    {"sym_name", "callee", "operandSegmentSizes", "resultSegmentSizes", "ttg.total-num-warps"}
    | {_WIDTH_HINT}
)
_COMMUTING = re.compile(r"arith\.(add|mul|and|x?or|(min|max)[su])[if]")
_NAME_OR_LOCATION = re.compile(r"[%#^][\w$.-]+|\bloc\(.*")


def in_newest_spelling(read: Callable[[], Module]) -> Module:
    """`read` gives a new copy. One that the newest Triton cannot express keeps its spelling."""
    module = read()
    if possible_versions(module) == {VERSIONS[-1]}:
        return module
    try:
        migrate(module, VERSIONS[-1])
    except TritonIRError:
        return read()
    return module


def without_names(text: str) -> str:
    return _NAME_OR_LOCATION.sub("", text)


def attributes_of(op: Operation) -> dict[str, Attribute]:
    """Those that say something: not names, and not defaults."""
    defaults = _defaults(op.name)
    return {
        name: attribute
        for name, attribute in sorted(op.attributes.items())
        if name not in _IGNORED and str(op.attr(name)).lower() != defaults.get(name, "false")
    }


@lru_cache(maxsize=1024)
def _defaults(name: str) -> dict[str, str]:
    row = dialects.lookup(name)
    return {spec.name: spec.default for spec in row.attributes.values()} if row else {}


@lru_cache(maxsize=4096)
def _type_key(type_: Type) -> Hashable:
    with contextlib.suppress(LayoutError):
        if layout := layout_of(type_):
            return str(type_).replace(str(type_.encoding), str(layout))
    return type_


def _attribute_key(attribute: Attribute) -> Hashable:
    """A number goes by its value, and has its op's type. A NaN keeps its bits."""
    if not isinstance(attribute, IntAttr | FloatAttr | DenseAttr):
        return attribute
    return attribute if "nan" in (number := repr(attribute.value)) else number


class _Step(NamedTuple):
    number: int
    op: Operation


def first_unlike(old: Module, new: Module) -> tuple[Operation, Operation] | None:
    """The ops at which two modules part, or None if they mean the same."""
    numbers: dict[Hashable, int] = {}
    left, right = _Numbering(old, numbers), _Numbering(new, numbers)
    for one, other in zip_longest(left.steps, right.steps):
        if not (one and other):
            return one.op if one else old.kernel.op, other.op if other else new.kernel.op
        if one.number != other.number:
            return _origin((one.op, other.op), left.values, right.values)
    return _first_unlike_width(old, new)


def _first_unlike_width(old: Module, new: Module) -> tuple[Operation, Operation] | None:
    """Later Tritons write down a width that earlier ones work out. Only its effect counts."""
    hints = [
        [op.attr(_WIDTH_HINT) for op in each.walk() if dialects.access_of(op)]
        for each in (old, new)
    ]
    if hints[0] == hints[1]:
        return None
    pairs = zip(global_accesses(old), global_accesses(new), strict=True)
    return next(((a.op, b.op) for a, b in pairs if a.vector_bits != b.vector_bits), None)


def _origin(
    ops: tuple[Operation, Operation], left: dict[Value, int], right: dict[Value, int]
) -> tuple[Operation, Operation]:
    """Follows the operands that only one of the modules computes."""
    shared = set(left.values()) & set(right.values())
    seen = set()
    while ops not in seen and ops[0].name == ops[1].name:
        seen.add(ops)
        own = (
            (a.op, b.op)
            for a, b in zip(ops[0].operands, ops[1].operands, strict=False)
            if a.op and b.op and not {left[a], right[b]} <= shared
        )
        ops = next(own, ops)
    return ops


class _Numbering:
    """Gives one number to ops that compute alike, in all the modules that share `numbers`.

    Ops with no effect may come in any order within their block, and constants in any block.
    """

    def __init__(self, module: Module, numbers: dict[Hashable, int]) -> None:
        self._numbers = numbers
        self._symbols = {function.name: i for i, function in enumerate(module.functions)}
        self.values: dict[Value, int] = {}
        self.steps: list[_Step] = []
        self._block(module.op.regions[0].entry if module.op else module.body, 0)
        settings = attributes_of(module.op) if module.op else {}
        self.steps.append(_Step(self._number(*settings.items()), module.op or module.kernel.op))

    def _number(self, *key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def _block(self, block: Block, place: int) -> None:
        for argument in block.arguments:
            self.values[argument] = self._number(place, argument.index, _type_key(argument.type))
        unordered, effects = [], 0
        for op in block:
            is_free = dialects.is_pure(op) and not op.regions and not dialects.is_terminator(op)
            effects += not is_free
            number = self._number(None if is_free else (place, effects), *self._parts(op))
            self.values.update(
                (result, self._number("result", number, result.index)) for result in op.results
            )
            if not is_free:
                self.steps.append(_Step(number, op))
            elif op.name != "arith.constant":
                unordered.append(_Step(self._number("in", place, number), op))
            for index, region in enumerate(op.regions):
                self._region(region, self._number(place, effects, index))
        self.steps += sorted(unordered, key=lambda step: step.number)

    def _region(self, region: Region, place: int) -> None:
        for index, block in enumerate(region.blocks):
            self._block(block, self._number(place, index))
        self.steps += [
            _Step(self._number("early", self.values[value]), op)
            for op, value in _early_uses(region)
        ]

    def _parts(self, op: Operation) -> Iterator[Hashable]:
        operands = [self.values.get(value, -1) for value in op.operands]
        yield op.name, op.operand_names
        yield tuple(sorted(operands) if _COMMUTING.fullmatch(op.name) else operands)
        yield tuple(_type_key(result.type) for result in op.results)
        yield tuple((name, _attribute_key(each)) for name, each in attributes_of(op).items())
        yield self._symbols.get(op.attr("callee"), op.attr("callee"))
        yield tuple(block.region.blocks.index(block) for block in op.successors if block.region)
        if dialects.is_opaque(op):
            terms = op.source.template.opaque_terms or {}
            yield "".join(without_names(str(op)).split()), tuple(terms.values())


def _early_uses(region: Region) -> Iterator[tuple[Operation, Value]]:
    """Of the values of a block that is written later, which had no number at the time."""
    later: set[Value] = set()
    for block in reversed(region.blocks if len(region.blocks) > 1 else ()):
        ops = (inner for op in block for inner in op.walk())
        yield from ((op, value) for op in ops for value in op.operands if value in later)
        later.update(block.arguments, *(op.results for op in block))
