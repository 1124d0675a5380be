"""Triton's `amdg`, called `amdgpu` up to 3.5: buffer ops and other instructions of AMD GPUs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tritonir.dialects import checks, tt_checks
from tritonir.dialects.table import Effect, OpSpec
from tritonir.dialects.traits import View, reads, updates, writes
from tritonir.dialects.tt import ATOMIC, CACHE, SOURCE_TO_RESULT, with_cache_syntax
from tritonir.ir import DialectAttr, Operation, i32


def has_transposed_scales(op: Operation) -> bool:
    """`upcast_mxfp` takes scales with K last, also for a dot's second operand, which is K x N."""
    layout = op.result.type.encoding
    is_second = isinstance(layout, DialectAttr) and layout.params.get("opIdx") == 1
    return op.name == "amdg.upcast_mxfp" and is_second


def _op(
    name: str,
    signature: str,
    syntax: str | Mapping[str, str],
    effect: Effect = Effect.ANY,
    **columns: Any,
) -> OpSpec:
    columns.setdefault("old_names", {"-3.5": f"amdgpu.{name}"})
    return OpSpec(f"amdg.{name}", signature, syntax, effect, **columns)


def _buffer_syntax(operands: str, data: str, *, cache: bool, first: str = "") -> dict[str, str]:
    modifier = "{ cacheModifier = $cache}" if cache else ""
    rest = "{ stride = $stride} attrs :"
    return {
        f"{first}-3.8": f"{operands}{modifier}{rest} type(${data})",
        "3.9-": f"{operands}{rest} type($ptr) -> type(${data})",
    }


def _check_to_local(op: Operation) -> str | None:
    offsets = op.operands[2].type
    return None if offsets.shape and offsets.scalar is i32 else "needs a tensor of i32 offsets"


_BUFFER_CACHE = "cache:Cache=none evict:Evict=evict_normal@3.9- cachePolicy?:any@3.9-"
_TO_LOCAL = "$ptr[$offsets]{ mask = $mask}{ other = $other}{ stride = $stride}"
_TO_LOCAL_TYPES = "[type($offsets)]{ type($other)} -> short($dest)"

_BUFFER_OPS = [
    _op(
        "buffer_load",
        "ptr:pointer=pointer_to(result) offsets=i32s(result) stride?=i32 mask?=bools(result)"
        " other?=result -> result:tensor",
        _buffer_syntax("$ptr[$offsets]{, $mask}{, $other}", "result", cache=True),
        Effect.READ,
        attributes=f"{_BUFFER_CACHE} contiguity:i32=1@3.7-",
        check=tt_checks.other_needs_mask,
        reach=reads("ptr", offsets="offsets"),
    ),
    _op(
        "buffer_store",
        "value:tensor ptr:pointer=pointer_to(value) offsets=i32s(value) stride?=i32"
        " mask?=bools(value)",
        _buffer_syntax("$value, $ptr[$offsets]{, $mask}", "value", cache=True),
        attributes=f"{_BUFFER_CACHE} contiguity:i32=1@3.7-",
        reach=writes("ptr", "value", offsets="offsets"),
    ),
    _op(
        "buffer_atomic_rmw",
        "ptr:pointer=pointer_to(result) offsets=i32s(result) value=result stride?=i32"
        " mask?=bools(result) -> result:tensor",
        _buffer_syntax(
            "$atomic_rmw_op, $sem, $scope, $value, $ptr[$offsets]{, $mask}", "result", cache=False
        ),
        attributes=f"atomic_rmw_op:Rmw {ATOMIC}",
        reach=updates("ptr", "value", offsets="offsets"),
    ),
    _op(
        "buffer_atomic_cas",
        "ptr:pointer=pointer_to(result) offsets=i32s(result) cmp=result val=result stride?=i32"
        " -> result:tensor",
        _buffer_syntax(
            "$sem, $scope, $cmp, $val, $ptr[$offsets]", "result", cache=False, first="3.5"
        ),
        attributes=ATOMIC,
        reach=updates("ptr", "cmp", "val", offsets="offsets"),
    ),
    _op(
        "buffer_load_to_local",
        "dest:memdesc ptr:pointer offsets:tensor mask?=bools(offsets) other?:tensor stride?=i32"
        " -> token=token",
        {
            "-3.8": f"{_TO_LOCAL}{{ cacheModifier = $cache}} into $dest attrs"
            f" : short($ptr){_TO_LOCAL_TYPES}",
            "3.9-": f"{_TO_LOCAL}{{ cachePolicy = $cachePolicy}} into $dest attrs"
            f" : type($ptr){_TO_LOCAL_TYPES}",
        },
        attributes=f"{_BUFFER_CACHE} contiguity:i32=1@3.6-",
        check=_check_to_local,
        reach=reads("ptr", "dest", offsets="offsets"),
    ),
]

_TENSORS = [
    _op(
        "in_thread_transpose",
        "src:tensor -> result:tensor",
        {"3.4-": SOURCE_TO_RESULT},
        Effect.NONE,
        check=checks.same_shape_and_element,
        view=View.SAME_PLACES,
    ),
    _op(
        "extract_slice",
        "source:tensor -> result:tensor",
        "$source [$static_offsets] attrs : type($source) to type($result)",
        Effect.NONE,
        attributes="static_offsets:longs",
        check=checks.same_element,
        view=View.PART,
    ),
    _op(
        "concat",
        "sources*:tensor -> result:tensor",
        {"3.4-": "$sources attrs : type($sources) -> type($result)"},
        Effect.NONE,
    ),
    _op(
        "upcast_mxfp",
        "src:tensor scale:tensor -> result:tensor",
        "$src, $scale fp_type = $fp_type attrs : type($src), type($scale) -> type($result)",
        Effect.NONE,
        attributes="fp_type:ScaledType fastMath:bool",
        versions="-3.7",
    ),
    *(
        _op(
            name,
            "input:tensor scale:tensor -> output:tensor",
            {versions: "$input scale $scale attrs : type($input), type($scale) -> type($output)"},
            Effect.NONE,
            attributes=attributes,
        )
        for name, versions, attributes in (
            ("scaled_upcast_fp4", "3.6-", "axis:i32"),
            ("scaled_upcast_fp8", "3.6-", ""),
            ("scaled_downcast_fp4", "3.9-", "axis:i32"),
            ("scaled_downcast_fp8", "3.9-", "axis:i32"),
        )
    ),
    _op(
        "local_load_packed_transposed",
        "src:memdesc token?=token -> result:tensor",
        {"3.5-": "$src{ token $token} attrs : type($src) -> type($result)"},
        Effect.READ,
        old_names={
            "3.5": "amdgpu.local_load_packed_tranposed",
            "3.6-3.8": "amdg.local_load_packed_tranposed",
        },
    ),
]

_BARRIERS = [
    _op("cond_barrier", "pred=i1", "$pred attrs"),
    _op("instruction_sched_hint", "", {"-3.7": "attrs"}),
    _op("cluster_barrier_arrive", "", {"3.7-": "attrs"}),
    _op("cluster_barrier_wait", "", {"3.7-": "attrs"}),
    _op(
        "init_barrier",
        "alloc:memdesc",
        {"3.6-": "$alloc, $count attrs : type($alloc)"},
        attributes="count:i32",
    ),
    _op("wait_barrier", "alloc:memdesc phase=i32", {"3.6-": "$alloc, $phase attrs : type($alloc)"}),
    _op(
        "arrive_barrier",
        "alloc:memdesc -> result=i32",
        {"3.6-": "$alloc, $count attrs : type($alloc) -> type($result)"},
        attributes="count:i32",
    ),
    _op(
        "async_copy_mbarrier_arrive", "barrier:memdesc", {"3.6-": "$barrier attrs : type($barrier)"}
    ),
    _op(
        "memory_counter_wait",
        "",
        {"3.6-3.8": "{ load($load)| store($store)| ds($ds)} attrs"},
        attributes="load?:i32 store?:i32 ds?:i32",
    ),
    *(
        _op(
            name,
            "asyncToken*=token -> retToken=token",
            {versions: "{ $asyncToken} attrs"},
            attributes=f"{count}:i32",
        )
        for name, versions, count in (
            ("async_wait", "3.6-", "num_inst"),
            ("async_tdm_wait", "3.6-", "num"),
            ("async_tdm_intrinsic_wait", "3.7-", "count"),
        )
    ),
]

_BARRIER, _BARRIER_TYPE = "{, barrier = $barrier}", "{, type($barrier)}"
_TO_GLOBAL = with_cache_syntax("$src, $dst{ mask $mask}", ": type($src) -> type($dst)")
_TDM_LOAD = f"{_BARRIER} attrs : type($desc){_BARRIER_TYPE} -> type($result)"
_TDM_STORE = f" from $src{_BARRIER} attrs : type($src){_BARRIER_TYPE} -> type($desc)"


def _tdm_rows(name: str, side: str, word: str, buffer: str) -> OpSpec:
    rows, column = f"{side}_row_indices", f"{side}_col_offset"
    rest = f"{word} ${buffer}{_BARRIER} attrs : type(${rows}), type(${buffer}){_BARRIER_TYPE}"
    return _op(
        f"async_tdm_{name}",
        f"desc:desc {rows}:int {column}?=i32 {buffer}:memdesc barrier?:memdesc -> token=token",
        {
            "3.7": f"$desc[${rows}, ${column}] {rest} -> type($desc)",
            "3.8-": f"$desc[${rows}] {rest} -> type($desc)",
        },
        reach=(reads if name == "gather" else writes)("desc", buffer),
    )


_COPIES = [
    _op(
        "async_copy_local_to_global",
        "src:memdesc dst:ptr mask?=bools(dst) -> token=token",
        {"3.7-3.8": _TO_GLOBAL["-3.8"], "3.9-": _TO_GLOBAL["3.9-"]},
        attributes=f"{CACHE} contiguity:i32=1",
        reach=writes("dst", "src"),
    ),
    _op(
        "async_tdm_copy_global_to_local",
        "desc:desc indices*=i32 result:memdesc pred?=i1 predicate?=i32 barrier?:memdesc"
        " -> token=token",
        {
            "3.6": f"$desc[$indices] into $result, $pred{_TDM_LOAD}",
            "3.7": f"$desc[$indices] into $result, $predicate{_TDM_LOAD}",
            "3.8-": f"$desc into $result{_TDM_LOAD}",
        },
        attributes="cache:Cache=none@3.8- warp_used_hint?:i32@3.8-",
        reach=reads("desc", "result"),
    ),
    _op(
        "async_tdm_fused_copy_global_to_local",
        "descs*:desc dests*:memdesc -> token=token",
        {"3.9-": "$descs into $dests attrs : type($descs) -> type($dests)"},
        attributes="cache:Cache=none warp_used_hints:ints",
        equal_groups=True,
        reach=reads("descs", "dests"),
    ),
    _op(
        "async_tdm_copy_local_to_global",
        "desc:desc indices*=i32 src:memdesc barrier?:memdesc -> token=token@3.9-",
        {
            "3.6": "$desc[$indices] from $src attrs : type($src) -> type($desc)",
            "3.7": f"$desc[$indices]{_TDM_STORE}",
            "3.8": f"$desc{_TDM_STORE}",
            "3.9-": f"$desc{_TDM_STORE}",
        },
        attributes="cache:Cache=none@3.8-",
        reach=writes("desc", "src"),
    ),
    _tdm_rows("gather", "src", "to", "dst"),
    _tdm_rows("scatter", "dst", "from", "src"),
    _op(
        "tdm_prefetch",
        "desc:desc indices*=i32 pred=i1 -> maybeOffsets?:tensor",
        "$desc[$indices], $pred, speculative = $speculative flag($returnOffsets, returnOffsets)"
        " attrs : type($desc){ -> type($maybeOffsets)}",
        attributes="speculative:bool returnOffsets:unit",
        versions="3.7-",
        reach=reads("desc"),
    ),
    _op(
        "update_tensor_descriptor",
        "desc:desc add_offsets*=i32 set_bounds*=i32 pred?=i32 -> result=desc",
        "$desc{ add_offsets = [$add_offsets]| set_bounds = [$set_bounds]| pred = $pred} attrs"
        " : type($desc)",
        Effect.NONE,
        attributes="clamp_bounds:unit",
        versions="3.8-",
    ),
]

OPS = [*_BUFFER_OPS, *_TENSORS, *_BARRIERS, *_COPIES]
