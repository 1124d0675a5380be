"""A kernel's TTIR, specialised for a launch, before it is compiled."""

from __future__ import annotations

from typing import NamedTuple

from tritonir import syntax
from tritonir.analysis.addresses.accesses import Access, accesses_of
from tritonir.analysis.integers.axis_info import AxisAnalysis
from tritonir.analysis.integers.axis_rules import step_of
from tritonir.ir import Module, PointerType, UnitAttr
from tritonir.launches.conditions import GUARD_ATTRIBUTE, launch_condition
from tritonir.rewrite import constant_value
from tritonir.runtime.acceleration.host import Config, Host, Unsuited
from tritonir.runtime.installed import installed_triton
from tritonir.runtime.proving import prove
from tritonir.semantics.integers import DIVISIONS
from tritonir.transforms.accelerate import Accelerate
from tritonir.transforms.accelerate.subject import Plan
from tritonir.transforms.accelerate.widths import VECTOR_BYTES, WIDE_ENOUGH_BYTES, width_of
from tritonir.transforms.framework.base import PassContext
from tritonir.transforms.guards.binding import VARIANT_MARK

# A trimmed or peeled row ranks above vectors of two elements, and below those of four.
_REALIGNED_RUN = 3
_REALIGNED = {"tt.contiguity", "tt.divisibility"}
_MOST_TIMES_SMALLER = 8
_SUMMARIES = {
    "narrowed": "32-bit indices",
    "unsigned": "unsigned division",
    "multiplied": "division by multiplying",
    "collected": "strides combined",
    "settled": "masks dropped",
    "scalar": "scalar loads",
    "widened": "wider accesses",
    "peeled": "rows peeled",
    "trimmed": "tiles trimmed",
    "interior-loop": "unmasked interior",
    "interior-tile": "unmasked interior",
}


class Draft(NamedTuple):
    """`check` is `condition` in Python, on the arguments `a` and the grid `g`.

    `constants` are the positions of the arguments that are folded in. `widths` grows with all that
    alignment gives. `is_promising` is the model's verdict, for when nothing is timed.
    """

    config: Config
    text: str
    condition: str
    check: str
    facts: list[str]
    constants: list[int]
    asks_alignment: bool
    widths: int
    is_promising: bool


def parse_ttir(host: Host, text: str) -> Module:
    module = syntax.parse(text, filename=f"<{host.name}>", version=installed_triton().version)
    kinds = [isinstance(value.type, PointerType) for value in module.kernel.arguments]
    if kinds != [argument.kind[0] == "*" for argument in host.arguments]:
        raise ValueError("the arguments of its launcher are not those of its IR")
    return module


def draft(
    host: Host,
    text: str,
    config: Config,
    plan: Plan,
    *,
    versions: bool = True,
    proves: bool = False,
) -> Draft:
    module, context = parse_ttir(host, text), PassContext()
    costly, narrow = _costly_divisions(module), _main_widths(module)
    Accelerate(versions=versions).specialise(module, plan, context)
    syntax.verify(module)
    for remark in context.remarks:
        if remark.reason == "fragile-reduction":
            raise Unsuited(remark.diagnostic.message)
    if proves and not prove(parse_ttir(host, text), parse_ttir(host, str(module))):
        if versions:
            return draft(host, text, config, plan, versions=False, proves=True)
        module, context = parse_ttir(host, text), PassContext()
    condition, check = launch_condition(module.kernel), "True"
    if condition:
        arguments = [f"a[{index}]" for index in range(len(host.arguments))]
        check = condition.python_source(arguments, [f"g[{axis}]" for axis in range(3)])
    # The dispatcher checks it, and later passes must not take it for theirs.
    module.kernel.op.remove_attribute(GUARD_ATTRIBUTE)
    (module.op or module.kernel.op).set_attribute(VARIANT_MARK, UnitAttr())
    module.header.clear()
    said = [(remark.reason, remark.diagnostic.message) for remark in context.remarks]
    facts = [message for reason, message in said if reason in ("constant", "aligned")]
    facts += dict.fromkeys(_SUMMARIES[reason] for reason, _ in said if reason in _SUMMARIES)
    facts += [f"{name}={size}" for name, size in config.items()]
    is_promising = _costly_divisions(module) < costly or _main_widths(module) > narrow
    reasons = {reason for reason, _ in said}
    asks = list(plan.constants) if "constant" in reasons else [], "aligned" in reasons
    widths = _widths(module, list(accesses_of(module.kernel)), VECTOR_BYTES, shared=True)
    return Draft(
        config, str(module), str(condition or ""), check, facts, *asks, widths, is_promising
    )


def _costly_divisions(module: Module) -> int:
    return sum(
        bool(op.result.type.shape) and constant_value(op.operands[1]) is None
        for op in module.walk(*DIVISIONS)
    )


def _main_widths(module: Module) -> int:
    """Widening a small access, such as the store of a tile's sums, does not pay for more code."""
    sizes = {access: access.pointers.type.element_count for access in accesses_of(module.kernel)}
    least = max(sizes.values(), default=0) / _MOST_TIMES_SMALLER
    return _widths(module, [each for each in sizes if sizes[each] >= least], WIDE_ENOUGH_BYTES)


def _widths(module: Module, accesses: list[Access], most: int, shared: bool = False) -> int:
    """The bytes that each access moves at once, or serves by one `shared` load, at its best."""
    axes, best = AxisAnalysis(module.kernel), dict[object, int]()
    for access in accesses:
        run = max(width_of(access, axes).masked, shared * max(axes[access.pointers].constancy))
        if access.pointers.op and {*access.pointers.op.attributes} >= _REALIGNED:
            run = min(run, _REALIGNED_RUN)
        # The copies of an access, for interiors and edges, have one place in the Python.
        place = access.op.name, access.op.loc and access.op.loc.text
        best[place] = max(best.get(place, 0), min(run * step_of(access.pointers.type), most))
    return sum(best.values())
