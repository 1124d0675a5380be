"""Says why an access's addresses could not be shown to fit, and what would change that."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from os.path import basename

from tritonir.analysis.addresses.accesses import Access
from tritonir.analysis.integers.ranges import Ranges, integer_bits
from tritonir.ir import Operation, Value, i64
from tritonir.launches.conditions import Condition
from tritonir.launches.polynomials import Interval, Limits, Polynomial, Symbol
from tritonir.transforms.addressing.buffer_ops.blame import (
    Culprit,
    culprit_of,
    is_loaded,
    overflowing_products,
)
from tritonir.transforms.addressing.buffer_ops.decide import Decider
from tritonir.transforms.addressing.buffer_ops.gathers import about_pages
from tritonir.transforms.addressing.buffer_ops.verdicts import Convert, Leave

_LARGEST_EXPONENT = 63
_SMALLEST_USEFUL_EXPONENT = 8


def source_name(value: Value) -> str:
    return (value.loc and value.loc.name) or f"%{value.name or '?'}"


def needs_guard(clauses: Sequence[Polynomial], decider: Decider, is_kernel: bool) -> Leave:
    condition = Condition(clauses, decider.ranges.function)
    fixes = (
        [f"pass --assume '{condition}'", "use guard=launch or guard=kernel"] if is_kernel else []
    )
    if lines := _assume_lines(condition, decider.limits):
        fixes.insert(0, f"if they are true, add `{'; '.join(lines)}` to the kernel")
    arguments = [symbol for symbol in condition.inputs if symbol.kind == "argument"]
    blame = (
        condition.name_of(arguments[0])
        if arguments
        else f"program_id({condition.inputs[0].number})"
    )
    return Leave(
        "needs-guard",
        f"its offsets fit only if {condition}",
        ", or ".join(fixes) or None,
        blame,
        "guard=launch or guard=kernel" if is_kernel else None,
    )


def false_of_launch(failure: str) -> Leave:
    return Leave("false-of-launch", f"the condition that it needs fails for this launch: {failure}")


def _assume_lines(condition: Condition, limits: Limits) -> list[str]:
    """Bounds on single values that imply the condition, since a product in a kernel could wrap."""
    box = _box(condition, limits)
    lines = []
    for symbol, (low, high) in (box or {}).items():
        name = (
            condition.names.in_kernel(symbol.number)
            if symbol.kind == "argument"
            else f"tl.program_id({symbol.number})"
        )
        if name is None:
            return []
        lines += [f"tl.assume({name} >= {low})"] * (low > limits(symbol)[0])
        lines += [f"tl.assume({name} <= {high})"] * (high < limits(symbol)[1])
    return lines


def _box(condition: Condition, limits: Limits) -> dict[Symbol, Interval] | None:
    known = {symbol: limits(symbol) for symbol in condition.inputs}

    def up_to(most: int, floor: int) -> dict[Symbol, Interval]:
        lows = {
            symbol: max(low, floor * (symbol.kind == "argument"))
            for symbol, (low, _) in known.items()
        }
        return {s: (lows[s], max(lows[s], min(high, most))) for s, (_, high) in known.items()}

    def implies_condition(box: dict[Symbol, Interval]) -> bool:
        return all(clause.interval(box.__getitem__)[0] >= 0 for clause in condition.clauses)

    floor = next((floor for floor in (0, 1) if implies_condition(up_to(floor, floor))), None)
    if floor is None:
        return None
    # One value gets its exact limit; several share the room in powers of two.
    is_single = len(known) == 1
    good, bad = (
        0,
        max(high for _, high in known.values()) + 1 if is_single else _LARGEST_EXPONENT + 1,
    )
    while bad - good > 1:
        middle = (good + bad) // 2
        if implies_condition(up_to(middle if is_single else (1 << middle) - 1, floor)):
            good = middle
        else:
            bad = middle
    if not is_single and good < _SMALLEST_USEFUL_EXPONENT:
        return None
    box = up_to(good if is_single else (1 << good) - 1, floor)
    for symbol, (low, _) in box.items():
        unlimited = {**box, symbol: (low, known[symbol][1])}
        box = unlimited if implies_condition(unlimited) else box
    return box


def out_of_reach(access: Access, decider: Decider) -> Leave:
    """For an access that no guard on the launch makes safe."""
    split = decider.split_of(access)
    if split.obstacle:
        name = source_name(split.obstacle)
        why = f"the lanes of `{name}` have no base in common that can be found"
        return Leave(
            "no-base", why, "write it as one scalar pointer plus a tensor of offsets", name
        )
    culprit = culprit_of(split.lanes, decider.ranges)
    option = "guard=launch" if decider.fits_by_storage(access) else None
    last_resort = "; or use guard=launch, which checks the tensor's storage" if option else ""
    if culprit is None:
        why = "its lanes may be 2 GiB or more apart"
        return Leave("offset-range", why, f"use a smaller block{last_resort}", None, option)
    value = culprit.value
    name = source_name(value)
    is_narrow = integer_bits(value) < i64.bits or culprit.narrowing
    if culprit.is_summand and is_narrow:
        effect, fix = "they may overflow", _widening(culprit)
    elif value.type.shape and is_loaded(value) and not decider.is_marked(access):
        why, fix = _about_loaded_rows(access, culprit, decider.ranges)
        return Leave("offset-range", why, fix, name)
    else:
        effect = "its lanes may be 2 GiB apart"
        place = "in the mask" if value.type.shape else "with tl.assume"
        fix = f"if its valid values are small, bound `{name}` on both sides {place}"
        if is_narrow and not decider.is_marked(access):
            fix += f"; if offsets can pass 2^31, they overflow: {_widening(culprit)}"
    why = f"its offsets depend on `{name}`, which {_origin(value)}, so {effect}"
    return Leave("offset-range", why, fix + last_resort, name, option)


def _about_loaded_rows(access: Access, culprit: Culprit, ranges: Ranges) -> tuple[str, str]:
    """For a tensor that may be over 2 GiB, where bounding the index would only limit the tensor."""
    name = source_name(culprit.value)
    bounding = f"only if the tensor is under 2 GiB, bound `{name}` on both sides in the mask"
    if any(each.value is culprit.value for each in overflowing_products([access], ranges).values()):
        why = (
            f"`{name}` is read from memory and multiplied in 32 bits, so the kernel itself"
            " overflows on a tensor of 2^31 elements, with buffer ops or without"
        )
        return why, f"{_widening(culprit)}; or, {bounding}"
    why = (
        f"it is a gather: `{name}` is read from memory for each lane, so in a tensor of over 2 GiB"
        " its lanes may be 2 GiB apart, which no buffer op reaches"
    )
    return about_pages(access, culprit.value, name, ranges) or (why, bounding)


def _origin(value: Value) -> str:
    return "is read from memory" if is_loaded(value) else "could be any number"


def _widening(culprit: Culprit) -> str:
    """Triton names a value after its whole statement, so `name.to(...)` could come too late."""
    value, when = culprit.value, "before any arithmetic on it"
    if culprit.narrowing:
        return f"keep it in 64 bits: remove the conversion {_place(culprit.narrowing)}"
    if value.op is None:
        return f"apply `.to(tl.int64)` to `{source_name(value)}` {when}"
    if is_loaded(value):
        return f"write the load {_place(value.op)} as `tl.load(...).to(tl.int64)`, {when}"
    return f"apply `.to(tl.int64)` to the result of '{value.op.name}' {_place(value.op)}, {when}"


def _place(op: Operation) -> str:
    """In the user's own files, though `tl.sum` and its kin are inlined from Triton's."""
    own = [at for at in (op.loc.positions if op.loc else ()) if "triton/language/" not in at.file]
    if not own:
        return f"of `{source_name(op.results[0])}`"
    file = "" if own[0].file == own[-1].file else f" of {basename(own[0].file)}"
    return f"on line {own[0].line}{file} (column {own[0].column})"


def overflow_notes(
    verdicts: Mapping[Access, Convert | Leave], decider: Decider
) -> Iterator[tuple[Operation, Leave]]:
    """Overflow that no guard can see, in tensors that may be large enough for it to happen."""
    unsaid = [
        access
        for access, verdict in verdicts.items()
        if (isinstance(verdict, Convert) or verdict.reason == "needs-guard")
        and not decider.is_marked(access)
    ]
    for product, culprit in overflowing_products(unsaid, decider.ranges).items():
        name, bits = source_name(culprit.value), integer_bits(product.result)
        why = (
            f"`{name}` {_origin(culprit.value)} and is multiplied in {bits} bits for an address;"
            " if that overflows, the access is wrong with buffer ops or without,"
            " and no guard sees it"
        )
        yield product, Leave("may-overflow", why, _widening(culprit), name)
