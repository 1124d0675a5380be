"""Makes a module that was compiled for one GPU into TTIR that compiles for another."""

from __future__ import annotations

from tritonir.diagnostics import TritonIRError
from tritonir.ir import Module, bit_width
from tritonir.rewrite import Builder, replace
from tritonir.targets import Target, parse_target, target_of
from tritonir.transforms.framework.base import PassContext
from tritonir.transforms.lift_to_ttir import LiftToTTIR
from tritonir.transforms.retarget import dots
from tritonir.transforms.retarget.float8 import emulate_conversions
from tritonir.transforms.retarget.libdevice import translate_calls

__all__ = ["retarget"]

_MOST_THREADS = 1024


def retarget(module: Module, target: Target | str, *, narrow_dots: bool = False) -> None:
    """Change `module` in place. One that has NVIDIA's layouts stays as it is for an NVIDIA target.

    Buffer ops are lowered, the module is lifted to TTIR, and the library calls, 8-bit floats and
    dots that the target lacks are replaced. Raises TritonIRError at an op that cannot be moved.

    AMD's back end widens dots of OCP 8-bit floats to f16, and f16 sums to f32. `narrow_dots` undoes
    that, which gives the speed and the lower precision of the same source compiled for NVIDIA.
    """
    try:
        target = parse_target(target) if isinstance(target, str) else target
    except ValueError as error:
        raise TritonIRError(str(error)) from None
    own = target_of(module)
    if own == target or (own and own.backend == target.backend == "cuda"):
        return
    if own and own.backend != target.backend:
        for op in module.walk("tt.elementwise_inline_asm"):
            raise op.error(f"cannot retarget to {target}: this is assembly for {own}")
    LiftToTTIR().run(module, PassContext())
    most_warps = _MOST_THREADS // target.warp_size
    if module.op and module.attr("ttg.num-warps", 0) > most_warps:
        module.op.set_attribute("ttg.num-warps", most_warps)
    translate_calls(module, target)
    _drop_rounding_of_exact_casts(module)
    if target.backend == "cuda":
        dots.fit_dots(module, target)
        if narrow_dots:
            dots.narrow_dots(module, target)
        emulate_conversions(module, target)
        _drop_second_cache_hint(module)


def _drop_rounding_of_exact_casts(module: Module) -> None:
    """AMD's back end widens a dot's operands with a rounding mode, and NVIDIA's aborts on that."""
    for op in module.walk("tt.fp_to_fp"):
        value, element = op.operands[0], op.result.type.scalar
        old, new = bit_width(value.type) or 0, bit_width(element) or 0
        if old < new and op.attr("rounding"):
            name = "tt.fp_to_fp" if old == 8 else "arith.extf"
            replace(op, Builder.before(op).cast(name, value, element))


def _drop_second_cache_hint(module: Module) -> None:
    """AMD ignores the eviction policy, and PTX refuses one next to a cache modifier."""
    for op in module.walk("tt.load", "tt.store"):
        if "cache" in op.attributes:
            op.remove_attribute("evict")
