"""Where Triton compiles a buffer op to something that means less than the plain access.

Each rule was read from the assembly of both, which tests/buffer_ops/test_machine_code.py compares.
The tests for faults of one Triton take buffer ops too, since a migration must avoid them as well.
"""

from __future__ import annotations

from math import copysign

from tritonir.ir import Operation, Value, Version
from tritonir.rewrite import constant_value
from tritonir.targets.chips import BufferSupport
from tritonir.transforms.addressing.buffer_ops.verdicts import Leave

# Elsewhere than on a copy, Triton compiles these to a volatile access.
VOLATILE_MODIFIERS = ("cv", "wt")
# Where LLVM emulates the other kinds, they work on fine-grained memory too.
_NEVER_EMULATED = ("add", "exch", "cas")


def is_positive_zero(value: Value) -> bool:
    number = constant_value(value)
    return number == 0 and copysign(1, number) > 0


def atomic_kind(op: Operation) -> str:
    return str(op.attr("atomic_rmw_op", op.name.removeprefix("tt.atomic_")))


def mishandles_other(version: Version) -> bool:
    """Of a buffer copy: 3.4 and 3.5 race it against a zero, and 3.6 and 3.7 never write it."""
    return (3, 4) <= version < (3, 8)


def swaps_fence(atomic: Operation, version: Version) -> bool:
    """These Tritons give an acquire the fence of a release, and the reverse."""
    return atomic.attr("sem") in ("acquire", "release") and (3, 5) <= version < (3, 9)


def loses_result(atomic: Operation, version: Version) -> bool:
    """Where threads share an element, an older buffer atomic gives its result to one of them."""
    if version >= (3, 8) or not atomic.result.is_used:
        return False
    from tritonir.layouts import LayoutError, layout_of

    try:
        layout = layout_of(atomic.result.type)
        return layout is None or not layout.to_linear(atomic.result.type.shape).is_injective
    except LayoutError:
        return True


def drops_cache_modifiers(chip: BufferSupport, version: Version) -> bool:
    return chip.cache_modifiers_since is None or version < chip.cache_modifiers_since


def lost_meaning(op: Operation, chip: BufferSupport, version: Version) -> Leave | None:
    """What the access would lose as a buffer op, whatever its addresses."""
    if op.attr("isVolatile"):
        why = "a buffer load cannot be volatile, and LLVM would merge or delete the reads"
        return Leave("volatile", why, "drop volatile=True if the data does not change")
    if op.name == "ttg.async_copy_global_to_local":
        return _lost_other(op, version)
    if "atomic" in op.name:
        return _lost_atomicity(op, chip, version)
    return _lost_modifier(op.attr("cache"), chip, version)


def _lost_modifier(modifier: str | None, chip: BufferSupport, version: Version) -> Leave | None:
    fix = "remove cache_modifier if it is not needed"
    if modifier and drops_cache_modifiers(chip, version):
        where = "this chip before Triton 3.8" if chip.cache_modifiers_since else "gfx90a"
        why = f"buffer ops on {where} drop the cache modifier .{modifier}"
        return Leave("cache-modifier", why, fix)
    if modifier in VOLATILE_MODIFIERS:
        why = (
            f".{modifier} makes the access volatile, which a buffer op cannot be:"
            " LLVM would be free to merge it with others, and would not wait for it"
        )
        return Leave("cache-modifier", why, fix)
    return None


def _lost_other(copy: Operation, version: Version) -> Leave | None:
    other = copy.operand("other")
    if copy.operand("mask") and other and not is_positive_zero(other) and mishandles_other(version):
        why = "in Triton 3.4 to 3.7 a buffer copy loses any `other` but zero"
        return Leave("triton-version", why, with_newer_triton((3, 8)))
    return None


def _lost_atomicity(op: Operation, chip: BufferSupport, version: Version) -> Leave | None:
    if chip.atomics_since is None:
        why = "on gfx120x and gfx1250 Triton compiles a buffer atomic without regard to its scope"
        return Leave("scope", why)
    if op.attr("scope") == "sys":
        why = "a buffer atomic cannot have system scope"
        return Leave("scope", why, 'use scope="gpu" if it will do')
    if chip.emulates_atomics and atomic_kind(op) not in _NEVER_EMULATED:
        why = (
            f"on this architecture an atomic {atomic_kind(op)} is a compare-and-swap loop, which"
            " works on any memory, and the buffer atomic may do nothing on fine-grained memory"
        )
        return Leave("unsupported", why)
    if swaps_fence(op, version):
        why = f"Triton 3.5 to 3.8 put a buffer atomic's {op.attr('sem')} fence on the wrong side"
        return Leave("triton-version", why, f'use sem="acq_rel", or {with_newer_triton((3, 9))}')
    if loses_result(op, version):
        why = "several threads hold each element, and before Triton 3.8 only one gets the result"
        return Leave("triton-version", why, with_newer_triton((3, 8)))
    return None


def with_newer_triton(version: Version) -> str:
    """The flag alone would not do: compiling migrates back to the installed Triton."""
    release = ".".join(map(str, version))
    return f"pass --triton-version {release} and compile with that Triton or a later one"
