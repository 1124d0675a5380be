"""Triton's `ttng`: the tensor cores, barriers and copy engines of NVIDIA GPUs."""

from __future__ import annotations

from tritonir.dialects.table import Effect, OpSpec
from tritonir.dialects.traits import View, reads, updates, writes
from tritonir.dialects.tt import CACHE, SOURCE_TO_RESULT

_BARRIERS = [
    OpSpec("ttng.fence_async_shared", "", "attrs", attributes="bCluster:bool"),
    OpSpec("ttng.fence_mbarrier_init_release_cluster", "", {"3.7-": "attrs"}),
    OpSpec("ttng.cluster_arrive", "", {"-3.8": "attrs"}, attributes="relaxed:any"),
    OpSpec("ttng.cluster_wait", "", {"-3.8": "attrs"}),
    OpSpec("ttng.cluster_barrier", "", {"3.8-": "attrs"}, attributes="relaxed:bool=false"),
    OpSpec(
        "ttng.init_barrier",
        "alloc:memdesc",
        "$alloc, $count attrs : type($alloc)",
        attributes="count:i32",
    ),
    OpSpec("ttng.inval_barrier", "alloc:memdesc", "$alloc attrs : type($alloc)"),
    OpSpec(
        "ttng.barrier_expect",
        "alloc:memdesc pred=i1",
        "$alloc, $size attrs, $pred : type($alloc)",
        attributes="size:i32 fromCTA?:i32@3.9-",
    ),
    OpSpec(
        "ttng.wait_barrier",
        "alloc:memdesc phase=i32 pred?=i1 deps*:memdesc",
        {
            "3.3": "$alloc, $phase{, $pred} attrs{ deps $deps} : type($alloc){, type($deps)}",
            "3.4-": "$alloc, $phase{, $pred}{ deps $deps} attrs : type($alloc){, type($deps)}",
        },
    ),
    OpSpec(
        "ttng.arrive_barrier",
        "alloc:memdesc pred?=i1",
        {"3.4-": "$alloc, $count{, $pred} attrs : type($alloc)"},
        attributes="count:i32 ctaMask?:i32@3.8 fromCTA?:i32@3.9- multicastCTA?:i32@3.9-",
    ),
    OpSpec(
        "ttng.async_copy_mbarrier_arrive",
        "barrier:memdesc",
        {"3.5-": "$barrier attrs : type($barrier)"},
        attributes="noIncrement:unit",
    ),
]

_COMPLETION = "barrier?:memdesc barriers*:memdesc barrier_preds*=i1 -> token?=token"
_SCALES = "$a_scale, $b_scale, $useD, $pred lhs = $a_type rhs = $b_type"

_TENSOR_CORES = [
    OpSpec(
        "ttng.warp_group_dot",
        "a b:memdesc c=d useC?=i1 -> d:tensor",
        "$a, $b, $c{, $useC} attrs : type($a) * type($b) -> type($d)",
        attributes="inputPrecision:Precision=ieee maxNumImpreciseAcc:i32=0 isAsync:bool=false",
    ),
    OpSpec(
        "ttng.warp_group_dot_wait",
        "inputs* -> outputs*=inputs",
        "$inputs attrs : type($inputs)",
        attributes="pendings:i32 warpGroupLocal:unit@3.9-",
    ),
    OpSpec(
        "ttng.tc_gen5_mma",
        f"a:memdesc b:memdesc d:memdesc acc_dep?=token useD=i1 pred=i1 {_COMPLETION}",
        {
            "3.3": "$a, $b, $d, $useD, $pred{, $barrier} attrs : signature()",
            "3.4-": "$a, $b, $d dependency($acc_dep), $useD, $pred"
            " barriers($barriers, $barrier_preds) attrs"
            " : type($a), type($b), type($d){, type($barriers)}",
        },
        attributes="is_async:unit@3.5- two_ctas:unit multicast:unit@3.7- is_unsigned:unit@3.8-",
    ),
    OpSpec(
        "ttng.tc_gen5_mma_scaled",
        "a:memdesc b:memdesc d:memdesc acc_dep?=token a_scale:memdesc b_scale:memdesc"
        f" useD=i1 pred=i1 {_COMPLETION}",
        {
            "3.3": f"$a, $b, $d, {_SCALES}{{, $barrier}} attrs : signature()",
            "3.4-": f"$a, $b, $d dependency($acc_dep), {_SCALES}"
            " barriers($barriers, $barrier_preds) attrs"
            " : type($a), type($b), type($d), type($a_scale), type($b_scale){, type($barriers)}",
        },
        attributes="a_type:ScaledType b_type:ScaledType is_async:unit@3.5- two_ctas:unit@3.8-"
        " multicast:unit@3.8-",
    ),
    OpSpec(
        "ttng.tc_gen5_commit",
        "barrier:memdesc pred?=i1 descs*:memdesc",
        {
            "3.5-3.6": "$barrier{, $pred} attrs : type($barrier)",
            "3.7-": "$barrier{, $pred}{ descs $descs} attrs : type($barrier){, type($descs)}",
        },
        attributes="two_ctas:unit@3.5-3.6",
    ),
    OpSpec(
        "ttng.packed_arith",
        "operands*:tensor -> result:tensor",
        {"3.8-": "$op_kind $operands attrs : signature()"},
        Effect.NONE,
        attributes="op_kind:PackedArith",
    ),
]

# Cluster launch control: a program asks to do the work of one that has not started.
_LAUNCH_CONTROL = [
    OpSpec(
        "ttng.clc_try_cancel",
        "result:memdesc mbarrier:memdesc",
        {"3.8-": "$result, $mbarrier attrs : type($result), type($mbarrier)"},
    ),
    OpSpec(
        "ttng.clc_load_result", "src:memdesc -> result", {"3.8-": SOURCE_TO_RESULT}, Effect.READ
    ),
    OpSpec("ttng.clc_try_cancel_sync", "-> result:tensor", {"3.9-": "attrs : type($result)"}),
    OpSpec("ttng.clc_is_canceled", "src -> result", {"3.8-": SOURCE_TO_RESULT}, Effect.NONE),
    OpSpec(
        "ttng.clc_get_program_id",
        "src -> result",
        {"3.8-": "$src, $dim attrs : type($src) -> type($result)"},
        Effect.NONE,
        attributes="dim:Axis",
    ),
]

_TENSOR_MEMORY = [
    OpSpec(
        "ttng.tmem_alloc",
        "src?:tensor -> result:memdesc token?=token@3.4-",
        "{ $src} attrs : signature()",
    ),
    OpSpec(
        "ttng.tmem_load",
        "src:memdesc dep?=token -> result:tensor token?=token@3.4- red?:tensor@3.7-",
        {
            "3.3": SOURCE_TO_RESULT,
            "3.4-": "$src dependency($dep) attrs : type($src) -> type($result){, type($red)}",
        },
        attributes="redOp?:any@3.7- abs?:bool@3.7- NaN?:bool@3.7-",
    ),
    OpSpec(
        "ttng.tmem_store",
        "dst:memdesc dep?=token src:tensor pred=i1 -> token?=token@3.4-",
        {
            "3.3": "$src, $dst, $pred attrs : type($src) -> type($dst)",
            "3.4-": "$src, $dst dependency($dep), $pred attrs : type($src) -> type($dst)",
        },
    ),
    OpSpec(
        "ttng.tmem_subslice",
        "src:memdesc -> result:memdesc",
        {"3.4-": SOURCE_TO_RESULT},
        Effect.NONE,
        attributes="N?:i32@-3.8 offset?:i32@3.9- dim:i32=1@3.9-",
        view=View.MEMORY,
    ),
    OpSpec(
        "ttng.tmem_copy",
        "src:memdesc dst:memdesc barrier?:memdesc",
        {
            "-3.4": "$src, $dst,{ $barrier} attrs : signature()",
            "3.5-3.7": "$src, $dst{, $barrier} attrs : operand_types()",
            "3.8-": "$src, $dst attrs : operand_types()",
        },
    ),
    OpSpec("ttng.tmem_wait", "", {"3.9-": "$kind attrs"}, attributes="kind:TensorMemoryWait"),
]

_TMA_LOAD = "$result, $barrier, $pred"
_TMA_LOAD_TYPES = "attrs : type($desc), type($barrier) -> type($result)"
_KEYWORD_CACHE = "{ cacheModifier = $cache| evictionPolicy = $evict}"
_IM2COL = "{ offsets = [$offsets]}"

# Up to 3.3 these ops took a raw pointer where they now take a descriptor.
_TMA = [
    OpSpec(
        "ttng.async_tma_copy_global_to_local",
        "desc coord*=i32 offsets*=i16 barrier:memdesc result:memdesc pred=i1",
        {
            "-3.6": f"$desc[$coord] {_TMA_LOAD}{_KEYWORD_CACHE} {_TMA_LOAD_TYPES}",
            "3.7-3.8": f"$desc[$coord]{_IM2COL} {_TMA_LOAD}{_KEYWORD_CACHE} {_TMA_LOAD_TYPES}",
            "3.9-": f"$desc[$coord]{_IM2COL} {_TMA_LOAD} {_TMA_LOAD_TYPES}",
        },
        attributes=f"{CACHE} multicast:unit@3.7- isVolatile:bool=false",
        reach=reads("desc", "result"),
    ),
    OpSpec(
        "ttng.async_tma_copy_local_to_global",
        "desc coord*=i32 src:memdesc",
        "$desc[$coord] $src attrs : type($desc), type($src)",
        attributes="cachePolicy?:any@3.9-",
        reach=writes("desc", "src"),
    ),
    OpSpec(
        "ttng.async_tma_reduce",
        "desc coord*=i32 src:memdesc",
        {"3.4-": "$kind, $desc[$coord] $src attrs : type($desc), type($src)"},
        attributes="kind:DescriptorReduce",
        reach=updates("desc", "src"),
    ),
    OpSpec(
        "ttng.async_tma_gather",
        "desc x_offsets:int y_offset=i32 barrier:memdesc result:memdesc pred=i1",
        f"$desc[$x_offsets, $y_offset] {_TMA_LOAD} attrs : operand_types()",
        attributes="multicast:unit@3.8- cachePolicy?:any@3.9-",
        reach=reads("desc", "result"),
    ),
    OpSpec(
        "ttng.async_tma_scatter",
        "desc x_offsets:int y_offset=i32 src:memdesc",
        "$desc[$x_offsets, $y_offset] $src attrs : operand_types()",
        attributes="cachePolicy?:any@3.9-",
        reach=writes("desc", "src"),
    ),
    OpSpec("ttng.async_tma_store_wait", "", "attrs", attributes="pendings:i32 read_only:unit@3.8-"),
    OpSpec(
        "ttng.async_shared_store",
        "src:tensor dst:memdesc mbarrier:memdesc",
        {"3.8-": "$src, $dst, $mbarrier attrs : type($src) -> type($dst), type($mbarrier)"},
    ),
    OpSpec(
        "ttng.tensor_desc_to_tma_ptr",
        "desc:desc -> ptr:pointer",
        {"3.3": "$desc attrs : type($desc) to type($ptr)"},
        Effect.NONE,
    ),
    OpSpec(
        "ttng.reinterpret_tensor_descriptor",
        "rawDesc:pointer -> result:desc",
        "$rawDesc attrs : type($rawDesc) to type($result)",
        Effect.NONE,
        old_names={"3.3": "tt.reinterpret_tensor_descriptor"},
    ),
    OpSpec(
        "ttng.tensormap_create",
        "desc_ptr:pointer global_address:pointer box_dim*=i32 global_dim*=i32 global_stride*=i64"
        " element_stride*=i32",
        "$desc_ptr, $global_address, [$box_dim], [$global_dim], [$global_stride],"
        " [$element_stride] attrs : signature()",
        attributes="elem_type:i32 interleave_layout:i32 swizzle_mode:i32 fill_mode:i32",
        old_names={"3.3": "tt.experimental_tensormap_create"},
    ),
    OpSpec(
        "ttng.tensormap_fenceproxy_acquire",
        "desc_ptr:pointer",
        "$desc_ptr attrs : type($desc_ptr)",
        old_names={"3.3": "tt.experimental_tensormap_fenceproxy_acquire"},
    ),
]

OPS = [*_BARRIERS, *_LAUNCH_CONTROL, *_TENSOR_CORES, *_TENSOR_MEMORY, *_TMA]
