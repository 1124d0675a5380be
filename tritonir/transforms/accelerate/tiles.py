"""The code that works on one tile of a row, and copies of it for other lanes of that row."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tritonir.analysis.flow.traversal import evaluate_after_inputs
from tritonir.analysis.integers.facts import HINTS
from tritonir.dialects import is_pure, is_speculatable
from tritonir.ir import DenseAttr, Operation, TensorType, Value
from tritonir.rewrite import Builder, constant_value, producer
from tritonir.transforms.accelerate.accumulators import identity_of
from tritonir.transforms.accelerate.edges import conjuncts

Shape = tuple[int, ...]

_LANEWISE = (
    *("arith.", "math.", "tt.addptr", "tt.bitcast", "tt.extern_elementwise", "tt.fp_to_fp"),
    *("tt.precise_", "tt.mulhiui", "tt.clampf"),
)
_VIEWS = ("tt.broadcast", "tt.expand_dims", "tt.reshape")


class Tile(NamedTuple):
    """`anchors` are its loads, stores and reductions, in order, and `loaded` what its loads feed.

    The last axis of `shape` runs along the row. A first, if there is one, counts rows.
    """

    shape: Shape
    anchors: list[Operation]
    loaded: set[Value]


def is_lanewise(op: Operation) -> bool:
    """Whether each lane's result depends on its own operands alone, and any operands will do."""
    is_known = op.name.startswith(_LANEWISE) and is_pure(op) and not op.regions
    return is_known and (is_speculatable(op) or bool(constant_value(op.operands[1])))


def is_spread(value: Value) -> bool:
    """Whether all its lanes hold the same."""
    if op := producer(value, "tt.broadcast"):
        value = op.operands[0]
    is_filled = producer(value, "tt.splat") or constant_value(value) is not None
    return value.type.element_count == 1 or bool(is_filled)


def lane_tests(mask: Value | None) -> Iterator[Value]:
    """Values along the row, each of which must be true in a lane for the mask to be."""
    return conjuncts(mask, _lane_inputs)


def tile_of(accesses: list[Operation]) -> Tile | None:
    """None unless these loads and stores of one block can be copied with all that they feed."""
    shapes = {op.operands[0].type.shape for op in accesses}
    shape, block = max(shapes, key=lambda each: (len(each), each)), accesses[0].block
    anchors, loaded = set(accesses), set[Value]()
    pending = [value for op in accesses for value in op.results]
    while pending:
        if (value := pending.pop()) not in loaded:
            loaded.add(value)
            for user in (user for user in value.users if user not in anchors):
                if user.block is block and identity_of(user) is not None:
                    anchors.add(user)
                elif user.block is block and _can_copy(user, shape):
                    pending += user.results
                else:
                    return None
    ends = {op.operands[0].type.shape for op in anchors if op.name != "tt.load"}
    if len(shape) > 2 or ends != {shape}:
        return None
    seen, pending = set[Value](), [value for op in anchors for value in op.operands]
    while pending:
        if (value := pending.pop()) not in seen and value.type.shape:
            seen.add(value)
            if value.op is None or not (value.op in accesses or _can_copy(value.op, shape)):
                return None
            pending += _lane_inputs(value)
    return Tile(shape, [op for op in block or () if op in anchors], loaded)


def _can_copy(op: Operation, shape: Shape) -> bool:
    if len(op.results) != 1 or op.result.type.shape[-1:] != shape[-1:]:
        return False
    own = op.result.type.shape
    if own not in (shape, shape[-1:], (1, shape[-1])):
        return False
    if op.name in _VIEWS:
        source = op.operands[0].type.shape
        is_column = source[-1] == 1 and len(source) == len(shape) and op.name == "tt.broadcast"
        return is_column or (source[-1] == shape[-1] and (op.name != "tt.reshape" or source == own))
    if op.name == "tt.make_range":
        return bool(op.attr("start") == 0)
    if op.name == "arith.constant":
        return constant_value(op.result) is not None
    divides_all_alike = op.name in ("arith.divui", "arith.remui") and is_spread(op.operands[1])
    return op.name == "tt.splat" or is_lanewise(op) or divides_all_alike


def _lane_inputs(value: Value) -> list[Value]:
    """Its operands but for scalars and columns, which every copy shares."""
    operands = value.op.operands if value.op else ()
    return [each for each in operands if each.type.shape[-1:] == value.type.shape[-1:]]


def shared_inputs(value: Value) -> list[Value]:
    """The scalars and columns that a copy of this value would use."""
    seen = dict[Value, None]()
    evaluate_after_inputs(value, seen, _lane_inputs, lambda _: None)
    return [v for each in seen if each.op for v in each.op.operands if v not in seen]


class Copy:
    """A tile's values for other lanes. `lanes` has the number that each stands for."""

    def __init__(self, lanes: Value) -> None:
        self.lanes, self.values = lanes, dict[Value, Value]()

    def of(self, build: Builder, value: Value) -> Value:
        return evaluate_after_inputs(
            value, self.values, _lane_inputs, lambda each: self._made(build, each)
        )

    def anchor(self, build: Builder, op: Operation) -> None:
        """Copies a load or a store."""
        copy = like(build, op, [self.of(build, value) for value in op.operands], self._shape)
        self.values.update(zip(op.results, copy.results, strict=True))

    @property
    def _shape(self) -> Shape:
        return self.lanes.type.shape

    def _made(self, build: Builder, value: Value) -> Value:
        op = value.op
        assert op is not None and op.name != "tt.load"
        if op.name == "tt.make_range":
            return self.lanes
        operands = [self.values.get(operand, operand) for operand in op.operands]
        if op.name in _VIEWS and operands[0].type.shape == self._shape:
            return operands[0]
        return like(build, op, operands, self._shape).result


def like(build: Builder, op: Operation, operands: Sequence[Value], shape: Shape) -> Operation:
    """The op on other operands, with results of another shape, and none of its hints."""
    types = [TensorType(shape, v.type.scalar) if shape else v.type.scalar for v in op.results]
    kept = {name: item for name, item in op.attributes.items() if name not in HINTS}
    if isinstance(filled := kept.get("value"), DenseAttr):
        kept["value"] = DenseAttr(filled.items, types[0])
    copy = Operation(op.name, operands, op.operand_names, types, kept, (), (), op.loc)
    copy.line, copy.column = op.line, op.column
    return build.insert(copy)
