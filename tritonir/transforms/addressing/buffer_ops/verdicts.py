"""What the pass decided for one access. The rewrite, the remark and the summary all read it."""

from __future__ import annotations

from typing import NamedTuple

from tritonir.analysis.addresses.splits import Split
from tritonir.launches.polynomials import Polynomial

REASONS = {
    "proved": "Converted. The kernel's own offsets are in range.",
    "pointer-range": """Converted. The offsets are not negative, and `tt.pointer_range` bounds
        them.""",
    "rebased": """Converted. What is the same on all lanes moved into the 64-bit base, and the rest
        is in range.""",
    "trusted-range": "Converted, on the assumption of `trust=range`.",
    "trusted-all": "Converted, on the assumption of `trust=all`.",
    "guarded": "Converted, under a condition on the launch that a guard checks.",
    "scalar": "Converted, to a scalar load. All its lanes read one address.",
    "false-of-launch": """Left. It fits under a condition, which the launch that the kernel is being
        compiled for does not meet.""",
    "registers": """Left, or a note. Compiled with its buffer op, the kernel would spill more or
        have a lower occupancy than with Triton's own pass.""",
    "needs-guard": "Left. It fits under a condition on the launch, and no guard was asked for.",
    "offset-range": """Left. Its offsets depend on data, such as a loaded index, and nothing bounds
        them.""",
    "no-base": """Left. Its lanes have no scalar base in common, as with pointers that were
        loaded.""",
    "volatile": "Left. A buffer load cannot be volatile.",
    "element-type": "Left. Buffer ops take neither i1 nor pointer elements.",
    "address-space": "Left. The memory is not global. A load through `tl.const` does convert.",
    "attribute": "Left. It has an attribute that a buffer op lacks.",
    "cache-modifier": """Left. The buffer op would lose its cache modifier, or no longer be
        volatile.""",
    "atomics-off": """Left. Contended buffer atomics can be far slower than global ones, so they
        need `atomics=true`.""",
    "unsupported": "Left. This chip has no buffer op that means the same.",
    "scope": "Left. The buffer atomic would lose its scope.",
    "triton-version": "Left. This Triton lacks the buffer op, or compiles it wrongly.",
    "masked-copy": """Left. An async copy with a mask and no `other` skips slots that a buffer copy
        would zero. It converts only as the first write to a new buffer.""",
    "vector-width": """Left. The buffer op would be narrower, or needs a width that the access
        lacks.""",
    "target": "Left. The module is not for an AMD chip whose buffer ops are known.",
    "no-layout": "Left. Its tensor has no layout, so this is TTIR.",
    "fallback": "Left. It is in the original body that `guard=kernel` keeps.",
    "unreachable": "Left. It never runs.",
    "may-overflow": """A note. A number that the launch does not limit, such as a loaded one, is
        multiplied in 32 bits for an address. If that overflows, the kernel is wrong with buffer
        ops or without.""",
    "erased-assumes": """A note. Triton folded the kernel's `tl.assume` lines away before this IR
        was saved.""",
}


class Convert(NamedTuple):
    """`reason` is one word and `grounds` a phrase.

    `needs` is all that it asks of the launch, and `clauses` the short form of what is unproved.
    """

    split: Split
    reason: str
    grounds: str
    needs: tuple[Polynomial, ...] = ()
    clauses: tuple[Polynomial, ...] = ()


class Leave(NamedTuple):
    """`option` is the pass option that would convert the access, if there is one."""

    reason: str
    why: str
    fix: str | None = None
    blame: str | None = None
    option: str | None = None
