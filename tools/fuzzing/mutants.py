"""Small edits that keep IR valid, and mostly make it wrong."""

from tritonir import Builder, constant_value
from tritonir.ir import IntType

_KINDS = (
    ("addi", "subi", "ori", "xori", "andi", "muli"),
    ("divsi", "divui", "remsi", "remui"),
    ("minsi", "maxsi", "minui", "maxui"),
    ("shli", "shrsi", "shrui"),
    ("extsi", "extui"),
)
_KIN = {
    f"arith.{name}": [f"arith.{n}" for n in kind if n != name] for kind in _KINDS for name in kind
}
_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule")


def _another_op(op, random):
    if op.name in _KIN:
        new = Builder.before(op).value(random.choice(_KIN[op.name]), op.result.type, *op.operands)
        op.result.replace_uses_with(new)
        return f"became {new.op.name}"
    if op.name == "arith.cmpi":
        new = Builder.before(op).compare(random.choice(_PREDICATES), *op.operands)
        op.result.replace_uses_with(new)
        return f"became {new.op.attr('predicate')}"
    return None


def _another_number(op, random):
    places = [n for n, value in enumerate(op.operands) if isinstance(value.type.scalar, IntType)]
    if not places:
        return None
    value, build = op.operands[place := random.choice(places)], Builder.before(op)
    half = 1 << value.type.scalar.bits - 1
    change = random.choice((1, -1, constant_value(value) or 1, half // 2 or 1))
    change = build.constant((change + half) % (2 * half) - half, value.type)
    op.set_operand(place, build.binary("arith.addi", value, change))
    return f"has {constant_value(change)} added to operand {place}"


def _another_operand(op, random):
    if not op.operands:
        return None
    value = op.operands[place := random.randrange(len(op.operands))]
    earlier = [
        *op.block.arguments,
        *(r for o in op.block.ops[: op.block.ops.index(op)] for r in o.results),
    ]
    if others := [other for other in earlier if other.type is value.type and other is not value]:
        op.set_operand(place, random.choice(others))
        return f"has another operand {place}"
    return None


def _without_mask(op, random):
    if not op.operand("mask"):
        return None
    for name in filter(op.operand, ("other", "mask")[: random.choice((1, 2))]):
        op.remove_operand(op.operand_names.index(name))
    return "lost its mask or its other"


def _moved_or_erased(op, random):
    if op.results or op.next is None or op.regions:
        return None
    later = op.block.ops[op.block.ops.index(op) + 2 :]
    op.block.insert(op, random.choice(later)) if later else op.erase()
    return "was moved or erased"


def mutate(module, random):
    """Makes one edit, and says which."""
    edits = (_another_op, _another_number, _another_operand, _without_mask, _moved_or_erased)
    ops = [op for function in module.functions for op in function.walk()[1:]]
    while True:
        op = random.choice(ops)
        if said := random.choice(edits)(op, random):
            return f"{op.name} on line {op.line} {said}"
