"""Triton's `ttg`: layouts, shared memory and warp specialisation."""

from __future__ import annotations

from tritonir.dialects import checks
from tritonir.dialects.table import Check, Effect, OpSpec
from tritonir.dialects.traits import View, reads
from tritonir.dialects.tt import CACHE, SOURCE_TO_RESULT, with_cache_syntax
from tritonir.ir import Operation

PARTITIONS = "ttg.warp_specialize.partitions"


def _view(name: str, check: Check | None, versions: str, attributes: str = "") -> OpSpec:
    return OpSpec(
        name,
        "src:memdesc -> result:memdesc",
        {versions: SOURCE_TO_RESULT},
        Effect.NONE,
        attributes=attributes,
        check=check,
        view=View.MEMORY,
    )


def _check_index(op: Operation) -> str | None:
    if len(op.result.type.shape) > len(op.operands[0].type.shape):
        return "cannot add dimensions"
    return checks.same_element(op)


def _check_subview(op: Operation) -> str | None:
    if len(op.operands) - 1 != len(op.operands[0].type.shape):
        return "needs one offset for each dimension"
    return _check_index(op)


def _check_subslice(op: Operation) -> str | None:
    if len(op.attr("offsets")) != len(op.operands[0].type.shape):
        return "needs one offset for each dimension"
    return _check_index(op)


def _check_local_load(op: Operation) -> str | None:
    return checks.has_shape(op.result.type, op.operands[0].type.shape) or checks.same_element(op)


def _check_warp_specialize(op: Operation) -> str | None:
    inner = [each for block in op.regions[1].blocks for each in block]
    if [each.name for each in inner] != [PARTITIONS] or len(op.regions[1].blocks) != 1:
        return f"needs a second region that holds only '{PARTITIONS}'"
    if len(inner[0].regions) != len(op.attr("partitionNumWarps")):
        return "needs one warp count for each partition"
    return checks.takes(op, 0, [])


def _check_partitions(op: Operation) -> str | None:
    captured = checks.types_of(op.operands)
    problems = (checks.takes(op, index, captured) for index in range(len(op.regions)))
    return next(filter(None, problems), None)


_SHARED_MEMORY = [
    OpSpec(
        "ttg.local_alloc",
        "src?:tensor -> result:memdesc",
        "{ $src} attrs : signature()",
        Effect.ALLOCATE,
        attributes="alignment?:i32",
        check=checks.same_shape,
    ),
    OpSpec("ttg.local_dealloc", "src:memdesc", "$src attrs : type($src)"),
    OpSpec(
        "ttg.local_load",
        "src:memdesc token?=token -> result:tensor",
        "$src{ token $token} attrs : type($src) -> type($result)",
        Effect.READ,
        check=_check_local_load,
    ),
    OpSpec(
        "ttg.local_store",
        "src:tensor dst:memdesc",
        "$src, $dst attrs : type($src) -> type($dst)",
        check=checks.same_shape,
    ),
    OpSpec(
        "ttg.local_gather",
        "src:memdesc indices:int token?=token -> result:tensor",
        "$src[$indices]{ token $token} attrs : type($src), type($indices) -> type($result)",
        Effect.READ,
        versions="3.7-",
        attributes="axis:i32",
    ),
    OpSpec(
        "ttg.local_scatter",
        "dst:memdesc values:tensor indices:int token?=token",
        "$dst[$indices], $values{ token $token} attrs : type($dst), type($indices), type($values)",
        attributes="axis:i32",
        versions="3.7-",
    ),
    OpSpec(
        "ttg.local_atomic_scatter_rmw",
        "dst:memdesc values:tensor indices:int mask?=bools(values) -> result=values",
        {"3.8-": "$atomic_rmw_op, $dst[$indices], $values{, $mask} attrs : signature()"},
        attributes="atomic_rmw_op:Rmw axis:i32",
    ),
    OpSpec(
        "ttg.memdesc_subview",
        "src:memdesc offsets*=i32 -> result:memdesc",
        {"-3.4": "$src[$offsets] attrs : type($src) -> type($result)"},
        Effect.NONE,
        check=_check_subview,
        view=View.MEMORY,
    ),
    OpSpec(
        "ttg.memdesc_index",
        "src:memdesc index=i32 -> result:memdesc",
        {"3.5-": "$src[$index] attrs : type($src) -> type($result)"},
        Effect.NONE,
        check=_check_index,
        view=View.MEMORY,
    ),
    OpSpec(
        "ttg.memdesc_subslice",
        "src:memdesc -> result:memdesc",
        {"3.5-": "$src[$offsets] attrs : type($src) -> type($result)"},
        Effect.NONE,
        attributes="offsets:ints",
        check=_check_subslice,
        view=View.MEMORY,
    ),
    _view("ttg.memdesc_trans", checks.transposes, "-", "order:ints"),
    _view("ttg.memdesc_reshape", checks.reshapes, "3.4-"),
    _view("ttg.memdesc_reinterpret", None, "3.4-"),
]

_ASYNC = [
    OpSpec(
        "ttg.async_copy_global_to_local",
        "src:ptr result:memdesc mask?=bools(src) other?=pointee(src) -> token=token",
        with_cache_syntax(
            "$src, $result{ mask $mask}{ other $other}", ": type($src) -> short($result)"
        ),
        attributes=f"{CACHE} isVolatile:bool=false contiguity:i32=1@3.6-",
        reach=reads("src", "result"),
    ),
    OpSpec(
        "ttg.async_commit_group",
        "inputTokens*=token -> asyncToken=token",
        {"-3.4": "{ $inputTokens} attrs", "3.5-": "{ tokens $inputTokens} attrs"},
    ),
    OpSpec(
        "ttg.async_wait",
        "asyncToken*=token -> retToken=token",
        "{ $asyncToken} attrs",
        attributes="num:i32",
    ),
    OpSpec("ttg.barrier", "", {"3.7-": "$addrSpace attrs"}, attributes="addrSpace:AddressSpaces"),
    OpSpec("ttg.local_barrier", "", {"3.6": "attrs"}),
]

_WARPS = [
    OpSpec(
        "ttg.warp_specialize",
        "-> defaultPassthrough*",
        "warp_specialize()",
        attributes="partitionNumWarps:ints warpGroupStartIds?:ints"
        " requestedRegisters?:ints@3.4- actualRegisters?:ints@3.4-",
        check=_check_warp_specialize,
        regions=2,
        flows=("0 -> results",),
    ),
    OpSpec(
        PARTITIONS,
        "explicitCaptures*",
        None,
        check=_check_partitions,
        regions=None,
        terminator=True,
        parents=("ttg.warp_specialize",),
        isolated=True,
        flows=("explicitCaptures -> *",),
    ),
    OpSpec(
        "ttg.warp_yield",
        "values*",
        "{ $values} attrs{ : type($values)}",
        Effect.NONE,
        check=checks.gives_parent_results,
        terminator=True,
        parents=("ttg.warp_specialize",),
    ),
    OpSpec("ttg.warp_return", "", "attrs", Effect.NONE, terminator=True, parents=(PARTITIONS,)),
    OpSpec(
        "ttg.warp_id",
        "-> result=i32",
        {"3.7-": "attrs"},
        Effect.NONE,
        attributes="omitUniformHint:unit",
    ),
]

OPS = [
    *_SHARED_MEMORY,
    *_ASYNC,
    *_WARPS,
    OpSpec(
        "ttg.convert_layout",
        "src:tensor -> result:tensor",
        SOURCE_TO_RESULT,
        Effect.NONE,
        attributes="force_warp_shuffle:unit@3.9-",
        check=checks.same_shape_and_element,
        view=View.SAME_PLACES,
    ),
    OpSpec(
        "ttg.fp4_to_fp",
        "src:int -> result:float",
        SOURCE_TO_RESULT,
        Effect.NONE,
        attributes="axis:i32",
    ),
    OpSpec(
        "ttg.global_scratch_alloc",
        "-> result:pointer",
        "attrs : type($result)",
        attributes="nbytes:i32 alignment:i32 backend:str=default@3.7"
        " third_party_allocation:unit@3.8- shared_cluster_state:unit@3.8-",
    ),
    OpSpec(
        "ttg.inline_asm",
        "args* -> result*",
        {"3.9-": "$asm_string attrs{ $args} : signature()"},
        Effect.DECLARED,
        attributes="asm_string:str constraints:str pure:bool",
    ),
    OpSpec(
        "ttg.predicate_stage",
        "iv:integer ub=iv step=iv -> result=i1",
        "$iv, $ub, $step maxStage $maxStage stage $stage attrs : type($iv) -> type($result)",
        Effect.NONE,
        attributes="maxStage:i32 stage:i32",
        versions="3.4-",
    ),
    OpSpec("ttg.mask", "pred=i1 -> result*", None, versions="3.4-", regions=1),
    OpSpec(
        "ttg.mask.return",
        "result*",
        {"3.4-": "{ $result} attrs :{ type($result)}"},
        Effect.NONE,
        terminator=True,
        parents=("ttg.mask",),
    ),
]
