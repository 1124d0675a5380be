"""Triton's `tt`: tensors, pointers and functions."""

from __future__ import annotations

from tritonir.dialects import checks, tt_checks
from tritonir.dialects.table import Check, Effect, OpSpec
from tritonir.dialects.traits import View, reads, updates, writes

CACHE = "cache:Cache=none evict:Evict=evict_normal cachePolicy?:any@3.9-"
ATOMIC = "sem:Semantic scope:Scope"
SOURCE_TO_RESULT = "$src attrs : type($src) -> type($result)"


def with_cache_syntax(before: str, after: str) -> dict[str, str]:
    """Up to 3.8 the cache modifiers are keywords. From 3.9 they are one entry of `attrs`."""
    keywords = "{ cacheModifier = $cache| evictionPolicy = $evict}"
    return {"-3.8": f"{before}{keywords} attrs {after}", "3.9-": f"{before} attrs {after}"}


def _unary(
    name: str, signature: str, check: Check, attributes: str = "", view: View | None = None
) -> OpSpec:
    return OpSpec(
        name,
        signature,
        SOURCE_TO_RESULT,
        Effect.NONE,
        attributes=attributes,
        check=check,
        view=view,
    )


def _binary(name: str, kind: str, versions: str = "-") -> OpSpec:
    syntax = "$x, $y attrs : type($x)"
    return OpSpec(name, f"x:{kind} y=x -> result=x", syntax, Effect.NONE, versions=versions)


def _region_return(parent: str, check: Check | None, syntax: str, versions: str = "-") -> OpSpec:
    return OpSpec(
        f"{parent}.return",
        "result*",
        syntax,
        Effect.NONE,
        check=check,
        versions=versions,
        terminator=True,
        parents=(parent,),
    )


def _experimental(name: str) -> dict[str, str]:
    return {"3.3": f"tt.experimental_{name}"}


_TENSORS = "src:tensor -> result:tensor"

_ELEMENTWISE = [
    _unary("tt.int_to_ptr", "src:int -> result:ptr", checks.keeps_width),
    _unary("tt.ptr_to_int", "src:ptr -> result:int", checks.keeps_width),
    _unary("tt.bitcast", "src -> result", checks.keeps_width),
    OpSpec(
        "tt.fp_to_fp",
        "src:float -> result:float",
        "$src attrs{, rounding = $rounding} : type($src) -> type($result)",
        Effect.NONE,
        attributes="rounding?:Rounding",
        check=checks.elementwise,
    ),
    OpSpec(
        "tt.clampf",
        "x=result min=result max=result -> result:float",
        "$x, $min, $max, propagateNan = $propagateNan attrs : type($result)",
        Effect.NONE,
        attributes="propagateNan:PropagateNan",
    ),
    OpSpec("tt.precise_sqrt", "x:float -> result=x", "$x attrs : type($x)", Effect.NONE),
    _binary("tt.precise_divf", "float"),
    _binary("tt.approx_divf", "float", "3.9-"),
    _binary("tt.mulhiui", "int"),
    OpSpec(
        "tt.addptr",
        "ptr=result offset:int -> result:ptr",
        "$ptr, $offset attrs : type($result), type($offset)",
        Effect.NONE,
        check=checks.elementwise,
    ),
    OpSpec(
        "tt.extern_elementwise",
        "srcs* -> result",
        "{ $srcs} attrs : signature()",
        Effect.DECLARED,
        attributes="libname:str libpath:str symbol:str pure:bool",
    ),
    OpSpec(
        "tt.elementwise_inline_asm",
        "args* -> result*",
        "$asm_string attrs{ $args : type($args)} -> type($result)",
        Effect.DECLARED,
        attributes="asm_string:str constraints:str pure:bool packed_element:i32",
    ),
]

_SHAPES = [
    _unary("tt.splat", "src -> result:tensor", tt_checks.splat, view=View.MOVED),
    OpSpec(
        "tt.unsplat",
        "src:tensor -> result=element(src)",
        "$src attrs : type($src)",
        Effect.NONE,
        versions="3.5-",
        view=View.PART,
    ),
    _unary("tt.expand_dims", _TENSORS, tt_checks.expand_dims, "axis:i32", view=View.MOVED),
    _unary("tt.broadcast", _TENSORS, tt_checks.broadcast, view=View.MOVED),
    _unary("tt.trans", _TENSORS, checks.transposes, "order:ints", view=View.MOVED),
    OpSpec(
        "tt.reshape",
        _TENSORS,
        "$src flag($allow_reorder, allow_reorder) flag($efficient_layout, efficient_layout)"
        " attrs : type($src) -> type($result)",
        Effect.NONE,
        attributes="allow_reorder:unit efficient_layout:unit",
        check=checks.reshapes,
        view=View.MOVED,
    ),
    *(
        OpSpec(
            name,
            "lhs:tensor rhs=lhs -> result:tensor",
            "$lhs, $rhs attrs : type($lhs) -> type($result)",
            Effect.NONE,
            check=check,
        )
        for name, check in (("tt.cat", checks.same_element), ("tt.join", tt_checks.join))
    ),
    OpSpec(
        "tt.split",
        "src:tensor -> outLHS outRHS=outLHS",
        "$src attrs : type($src) -> type($outLHS)",
        Effect.NONE,
        check=tt_checks.split,
        view=View.PART,
    ),
    OpSpec(
        "tt.make_range",
        "-> result:int",
        "attrs : type($result)",
        Effect.NONE,
        attributes="start:i32 end:i32",
        check=tt_checks.make_range,
    ),
    OpSpec(
        "tt.gather",
        "src:tensor indices:int -> result:tensor",
        "$src[$indices] attrs : signature()",
        Effect.NONE,
        attributes="axis:i32 efficient_layout:unit",
        check=tt_checks.gather,
        view=View.PART,
        speculatable=False,
    ),
]

_MEMORY = [
    OpSpec(
        "tt.load",
        "ptr:ptr mask?=bools(ptr) other?=pointee(ptr) -> result=pointee(ptr)",
        with_cache_syntax("$ptr{, $mask}{, $other}", ": type($ptr)"),
        Effect.READ,
        attributes=f"{CACHE} isVolatile:bool=false boundaryCheck:ints=empty@-3.7"
        " padding?:Padding@-3.7",
        check=tt_checks.other_needs_mask,
        reach=reads("ptr"),
    ),
    OpSpec(
        "tt.store",
        "ptr:ptr value=pointee(ptr) mask?=bools(ptr)",
        with_cache_syntax("$ptr, $value{, $mask}", ": type($ptr)"),
        attributes=f"{CACHE} boundaryCheck:ints=empty@-3.7 ignore_cta:unit@3.8-",
        reach=writes("ptr", "value"),
    ),
    OpSpec(
        "tt.atomic_rmw",
        "ptr:ptr val=pointee(ptr) mask?=bools(ptr) -> result=val",
        "$atomic_rmw_op, $sem, $scope, $ptr, $val{, $mask} attrs : signature()",
        attributes=f"atomic_rmw_op:Rmw {ATOMIC}",
        reach=updates("ptr", "val"),
    ),
    OpSpec(
        "tt.atomic_cas",
        "ptr:ptr cmp=pointee(ptr) val=pointee(ptr) -> result=val",
        "$sem, $scope, $ptr, $cmp, $val attrs : signature()",
        attributes=ATOMIC,
        reach=updates("ptr", "cmp", "val"),
    ),
    OpSpec(
        "tt.atomic_load",
        "ptr:ptr mask?=bools(ptr) -> result=pointee(ptr)",
        {"3.9-": "$sem, $scope, $ptr{, $mask} attrs : signature()"},
        attributes=ATOMIC,
        reach=reads("ptr"),
    ),
    OpSpec(
        "tt.atomic_store",
        "ptr:ptr value=pointee(ptr) mask?=bools(ptr)",
        {"3.9-": "$sem, $scope, $ptr, $value{, $mask} attrs : type($ptr)"},
        attributes=ATOMIC,
        reach=writes("ptr", "value"),
    ),
    OpSpec(
        "tt.atomic_poll",
        "ptr:ptr expected:int timeout?=i64 -> result=bools(expected)",
        "$sem, $scope, $ptr, $expected{ timeout $timeout} attrs"
        " : type($ptr), type($expected) -> type($result)",
        attributes=ATOMIC,
        versions="3.9-",
        reach=reads("ptr"),
    ),
    OpSpec(
        "tt.make_tensor_ptr",
        "base:pointer=block_base(result) shape*=i64 strides*=i64 offsets*=i32 -> result:pointer",
        {"-3.7": "$base, [$shape], [$strides], [$offsets] attrs : short($result)"},
        Effect.NONE,
        attributes="order:ints",
        equal_groups=True,
    ),
    OpSpec(
        "tt.advance",
        "ptr=result offsets*=i32 -> result:pointer",
        {"-3.7": "$ptr, [$offsets] attrs : short($result)"},
        Effect.NONE,
    ),
]

_DESCRIPTORS = [
    OpSpec(
        "tt.make_tensor_descriptor",
        "base:pointer shape*=i32 strides*=i64 -> result:desc",
        "$base, [$shape], [$strides] attrs : short($base), short($result)",
        Effect.NONE,
        attributes="padding:Padding=zero@3.5-",
        equal_groups=True,
    ),
    OpSpec(
        "tt.descriptor_load",
        "desc:desc indices*=i32 -> result:tensor",
        with_cache_syntax("$desc[$indices]", ": type($desc) -> type($result)"),
        Effect.READ,
        attributes=CACHE,
        old_names=_experimental("descriptor_load"),
        reach=reads("desc"),
    ),
    OpSpec(
        "tt.descriptor_store",
        "desc:desc src:tensor indices*=i32",
        "$desc[$indices], $src attrs : type($desc), type($src)",
        old_names=_experimental("descriptor_store"),
        reach=writes("desc", "src"),
    ),
    OpSpec(
        "tt.descriptor_reduce",
        "desc:desc src:tensor indices*=i32",
        {"3.4-": "$kind, $desc[$indices], $src attrs : type($desc), type($src)"},
        attributes="kind:DescriptorReduce",
        reach=updates("desc", "src"),
    ),
    OpSpec(
        "tt.descriptor_gather",
        "desc:desc x_offsets:int y_offset=i32 -> result:tensor",
        "$desc[$x_offsets, $y_offset] attrs : signature()",
        Effect.READ,
        old_names=_experimental("descriptor_gather"),
        reach=reads("desc"),
    ),
    OpSpec(
        "tt.descriptor_scatter",
        "desc:desc x_offsets:int y_offset=i32 src:tensor",
        "$desc[$x_offsets, $y_offset], $src attrs : operand_types()",
        old_names=_experimental("descriptor_scatter"),
        reach=writes("desc", "src"),
    ),
]

_CONTRACTIONS = [
    OpSpec(
        "tt.dot",
        "a:tensor b:tensor c=d -> d:tensor",
        "$a, $b, $c{, inputPrecision = $inputPrecision} attrs : type($a) * type($b) -> type($d)",
        Effect.NONE,
        attributes="inputPrecision:Precision=ieee maxNumImpreciseAcc:i32=0",
        check=checks.multiplies_matrices,
    ),
    OpSpec(
        "tt.dot_scaled",
        "a:tensor b:tensor c=d a_scale?:tensor b_scale?:tensor -> d:tensor",
        "$a{ scale $a_scale}, $b{ scale $b_scale}, $c lhs = $a_elem_type rhs = $b_elem_type attrs"
        " : type($a){, type($a_scale)} * type($b){, type($b_scale)} -> type($d)",
        Effect.NONE,
        attributes="a_elem_type:ScaledType b_elem_type:ScaledType fastMath:bool"
        " lhs_k_pack:bool=true@3.4- rhs_k_pack:bool=true@3.4-",
    ),
    OpSpec(
        "tt.reduce",
        "srcs*:tensor -> result*",
        None,
        Effect.NONE,
        attributes="axis:i32",
        check=tt_checks.reduce,
        regions=1,
    ),
    OpSpec(
        "tt.scan",
        "srcs*:tensor -> result*=srcs",
        None,
        Effect.NONE,
        attributes="axis:i32 reverse:bool",
        check=tt_checks.combines,
        regions=1,
    ),
    OpSpec(
        "tt.map_elementwise",
        "srcs*:tensor -> result*:tensor",
        None,
        Effect.NONE,
        attributes="pack:i32",
        check=checks.elementwise,
        versions="3.5-",
        regions=1,
    ),
    _region_return("tt.reduce", tt_checks.combined, "$result attrs : type($result)"),
    _region_return("tt.scan", tt_checks.combined, "$result attrs : type($result)"),
    _region_return("tt.map_elementwise", None, "attrs{ $result : type($result)}", "3.5-"),
    OpSpec(
        "tt.histogram",
        "src:int mask?=bools(src) -> result:int",
        {"3.3": SOURCE_TO_RESULT, "3.4-": "$src{, $mask} attrs : type($src) -> type($result)"},
        Effect.NONE,
    ),
]

_PROGRAM = [
    *(
        OpSpec(
            name,
            "-> result=i32",
            "$axis attrs : type($result)",
            Effect.NONE,
            attributes="axis:Axis",
        )
        for name in ("tt.get_program_id", "tt.get_num_programs")
    ),
    OpSpec(
        "tt.func",
        "",
        "function()",
        attributes="sym_name:str function_type:type sym_visibility?:str"
        " arg_attrs?:dicts res_attrs?:dicts",
        check=tt_checks.function,
        regions=1,
        parents=("builtin.module",),
        isolated=True,
    ),
    OpSpec(
        "tt.return",
        "srcs*",
        "attrs{ $srcs : type($srcs)}",
        Effect.NONE,
        check=tt_checks.returns,
        terminator=True,
        parents=("tt.func",),
    ),
    OpSpec(
        "tt.call",
        "operands* -> results*",
        "$callee($operands) attrs : signature()",
        attributes="callee:symbol arg_attrs?:dicts res_attrs?:dicts",
    ),
    OpSpec(
        "tt.print",
        "args*",
        "$prefix attrs{ : $args : type($args)}",
        attributes="prefix:str hex:bool isSigned:ints",
    ),
    OpSpec(
        "tt.assert",
        "condition:bool",
        "$condition, $message attrs : type($condition)",
        attributes="message:str",
    ),
    OpSpec("tt.grid_dependency_wait", "", {"3.9-": "attrs"}),
    OpSpec("tt.grid_dependency_launch_dependents", "", {"3.9-": "attrs"}),
]

OPS = [*_ELEMENTWISE, *_SHAPES, *_MEMORY, *_DESCRIPTORS, *_CONTRACTIONS, *_PROGRAM]
