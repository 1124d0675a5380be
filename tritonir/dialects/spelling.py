"""Tells a mistyped op name from the name of a real op that has no row."""

from __future__ import annotations

from difflib import get_close_matches

from tritonir.dialects import DIALECTS, ops_of

_CUTOFF = 0.75
# How the names start of the real ops, in Triton or its MLIR, that are close to one with a row.
_REAL_WITHOUT_ROW = (
    *("amdgpu.dot", "amdgpu.ds_", "amdgpu.lds_barrier", "amdgpu.raw_buffer_"),
    *("amdgpu.sched_barrier", "rocdl.s.barrier.", "rocdl.sched.group.barrier"),
    *("rocdl.wave.barrier", "rocdl.workitem.id.y", "rocdl.workitem.id.z", "scf.reduce"),
)


def intended_name(name: str) -> str | None:
    """The op that was probably meant by a name with no row, if it is in a dialect that has rows."""
    dialect, _, mnemonic = name.partition(".")
    if dialect not in (*DIALECTS, "amdgpu") or name.startswith(_REAL_WITHOUT_ROW):
        return None
    specs = [spec for table in DIALECTS for spec in ops_of(table).values()]
    known = [*(spec.name for spec in specs), *(n for s in specs for n in s.old_names.values())]
    pairs = [other.split(".", 1) for other in known]
    # Triton's dialects are easily mixed up, as in `tt.local_load`, and so are `arith` and `math`.
    for prefix, other in pairs:
        if other == mnemonic and dialect not in ("gpu", "llvm", "rocdl"):
            return f"{prefix}.{other}"
    siblings = [other for prefix, other in pairs if prefix == dialect]
    nearest = get_close_matches(mnemonic, siblings, 1, _CUTOFF)
    return f"{dialect}.{nearest[0]}" if nearest else None
