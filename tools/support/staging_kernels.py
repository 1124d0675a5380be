"""Seeded random kernels that move one tile: through a buffer, to a new layout, or into a sum."""

import random

from tritonir import layouts
from tritonir.targets import parse_target

WARPS = 4

_KERNEL = """\
#source = {source}
#result = {result}
module attributes {{"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = {warps} : i32, \
ttg.target = "{target.attribute}", "ttg.threads-per-warp" = {target.warp_size} : i32}} {{
  tt.func public @{name}(%source: {pointer} {aligned}, %result: {pointer} {aligned}) {{
{source_addresses}
    %tile = tt.load %source_at : tensor<{tile}x{pointer}, #source>
{move}
    // Without it, lanes that store nothing may skip their loads.
    gpu.barrier
{result_addresses}
    tt.store %result_at, %copy : tensor<{result_tile}x{pointer}, #result>
    tt.return
  }}
}}
"""

_STAGE = """\
    %buffer = ttg.local_alloc %tile : (tensor<{tile}, #source>) -> {buffer}
    %copy = ttg.local_load %buffer : {buffer} -> tensor<{tile}, #result>"""

_CONVERT = """\
    %copy = ttg.convert_layout %tile : tensor<{tile}, #source> -> tensor<{tile}, #result>"""

_REDUCE = """\
    %sums = "tt.reduce"(%tile) <{{axis = {axis} : i32}}> ({{
    ^bb0(%a: {element}, %b: {element}):
      %sum = arith.addi %a, %b : {element}
      tt.reduce.return %sum : {element}
    }}) : (tensor<{tile}, #source>) -> {sums}
    %copy = tt.expand_dims %sums {{axis = {axis} : i32}} : {sums} -> tensor<{kept}, #result>"""

_ROW_MAJOR = """\
    %{n}_i = tt.make_range {{end = {rows} : i32, start = 0 : i32}} : {row_vector}
    %{n}_j = tt.make_range {{end = {columns} : i32, start = 0 : i32}} : {column_vector}
    %{n}_i1 = tt.expand_dims %{n}_i {{axis = 1 : i32}} : {row_vector} -> tensor<{rows}x1xi32, #{n}>
    %{n}_j1 = tt.expand_dims %{n}_j {{axis = 0 : i32}} : {column_vector} -> {one_row}
    %{n}_i2 = tt.broadcast %{n}_i1 : tensor<{rows}x1xi32, #{n}> -> {offsets}
    %{n}_j2 = tt.broadcast %{n}_j1 : {one_row} -> {offsets}
    %{n}_stride = arith.constant dense<{columns}> : {offsets}
    %{n}_row = arith.muli %{n}_i2, %{n}_stride : {offsets}
    %{n}_offset = arith.addi %{n}_row, %{n}_j2 : {offsets}
    %{n}_base = tt.splat %{n} : {pointer} -> {pointers}
    %{n}_at = tt.addptr %{n}_base, %{n}_offset : {pointers}, {offsets}"""


def staging_kernel(source, shared, result, shape, bits, target, name="stage"):
    """The TTGIR of a kernel that copies a row-major tile from its first argument to its second."""
    tile = _tile(shape, f"i{bits}")
    move = _STAGE.format(tile=tile, buffer=f"!ttg.memdesc<{tile}, {shared}, #ttg.shared_memory>")
    return _kernel(move, source, result, shape, shape, bits, target, name)


def conversion_kernel(source, result, shape, bits, target, name="convert"):
    move = _CONVERT.format(tile=_tile(shape, f"i{bits}"))
    return _kernel(move, source, result, shape, shape, bits, target, name)


def reduction_kernel(layout, axis, shape, bits, target, name="reduce"):
    element, kept = f"i{bits}", [1 if at == axis else size for at, size in enumerate(shape)]
    sums = f"tensor<{shape[1 - axis]}x{element}, #ttg.slice<{{dim = {axis}, parent = #source}}>>"
    tiles = {"tile": _tile(shape, element), "kept": _tile(kept, element)}
    move = _REDUCE.format(axis=axis, element=element, sums=sums, **tiles)
    return _kernel(move, layout, layout, shape, kept, bits, target, name)


def _tile(shape, *element):
    return "x".join(map(str, [*shape, *element]))


def _kernel(move, source, result, shape, result_shape, bits, target, name):
    pointer = f"!tt.ptr<i{bits}>"
    return _KERNEL.format(
        move=move,
        source=source,
        result=result,
        tile=_tile(shape),
        result_tile=_tile(result_shape),
        pointer=pointer,
        aligned="{tt.divisibility = 16 : i32}",
        warps=WARPS,
        target=parse_target(target),
        name=name,
        source_addresses=_row_major("source", *shape, pointer),
        result_addresses=_row_major("result", *result_shape, pointer),
    )


def _row_major(name, rows, columns, pointer):
    return _ROW_MAJOR.format(
        n=name,
        rows=rows,
        columns=columns,
        pointer=pointer,
        row_vector=f"tensor<{rows}xi32, #ttg.slice<{{dim = 1, parent = #{name}}}>>",
        column_vector=f"tensor<{columns}xi32, #ttg.slice<{{dim = 0, parent = #{name}}}>>",
        one_row=f"tensor<1x{columns}xi32, #{name}>",
        offsets=f"tensor<{rows}x{columns}xi32, #{name}>",
        pointers=f"tensor<{rows}x{columns}x{pointer}, #{name}>",
    )


def random_kernels(target, count, seed=0):
    rng, parsed = random.Random(f"{target} {seed}"), parse_target(target)
    for index in range(count):
        shape = rng.choice(((32, 32), (32, 64), (64, 32), (64, 64)))
        bits = rng.choice((8, 16, 16, 16, 32, 64))
        source = _blocked(rng, parsed) if rng.random() < 0.75 else _accumulator(rng, parsed)
        result = _blocked(rng, parsed) if rng.random() < 0.4 else _operand(rng, parsed, bits)
        shared = _shared(rng, shape)
        yield staging_kernel(source, shared, result, shape, bits, target, f"stage_{index}")


def random_conversions(target, count, seed=0):
    rng, parsed = random.Random(f"conversions {target} {seed}"), parse_target(target)
    for index in range(count):
        shape = rng.choice(((16, 16), (32, 16), (32, 32), (32, 64), (64, 32), (64, 64), (128, 1)))
        bits = rng.choice((8, 16, 16, 32, 32, 64))
        source = _blocked(rng, parsed, 8) if rng.random() < 0.6 else _accumulator(rng, parsed)
        result = _blocked(rng, parsed, 8) if rng.random() < 0.7 else _operand(rng, parsed, bits)
        yield conversion_kernel(source, result, shape, bits, target, f"convert_{index}")


def random_reductions(target, count, seed=0):
    rng, parsed = random.Random(f"reductions {target} {seed}"), parse_target(target)
    for index in range(count):
        shape = rng.choice(((16, 16), (8, 128), (32, 64), (64, 32), (64, 64), (1, 1024)))
        bits, axis = rng.choice((16, 32, 32, 32, 64)), rng.randrange(2) if shape[0] > 1 else 1
        layout = _blocked(rng, parsed, 8) if rng.random() < 0.75 else _accumulator(rng, parsed)
        yield reduction_kernel(layout, axis, shape, bits, target, f"reduce_{index}")


def _split(rng, total):
    first = 1 << rng.randrange(total.bit_length())
    return first, total // first


def _blocked(rng, target, widest=16):
    order = rng.choice(((1, 0), (1, 0), (0, 1)))
    per_thread = (rng.choice((1, 1, 2)), 1 << rng.randrange(widest.bit_length()))[
        :: order[0] - order[1]
    ]
    return layouts.Blocked(per_thread, _split(rng, target.warp_size), _split(rng, WARPS), order)


def _accumulator(rng, target):
    warps = _split(rng, WARPS)
    if target.backend == "cuda":
        return layouts.NvidiaMma(2, warps, (16, 8))
    if target.warp_size == 32:
        version = {"rdna3": 1, "rdna4": 2}.get(target.family, 3)
        instruction = (16, 16, 32 if version == 3 else 16)
        return layouts.AmdWmma(version, ((0, 1), (1, 0)), True, instr_shape=instruction)
    version, size = 4 if target.family == "cdna4" else 3, rng.choice((16, 32))
    return layouts.AmdMfma(version, warps, (size, size), rng.random() < 0.5)


def _operand(rng, target, bits):
    if rng.random() < 0.3:  # Without matrix cores, where many lanes read the same address.
        return layouts.DotOperand(rng.randrange(2), _blocked(rng, target, widest=4))
    parent = _accumulator(rng, target)
    if isinstance(parent, layouts.AmdWmma):
        width = 16 if parent.version == 1 else 8
    elif target.backend == "cuda":
        width = max(1, 32 // bits) * rng.choice((1, 1, 1, 2))
    else:
        width = rng.choice((4, 8))
    return layouts.DotOperand(rng.randrange(2), parent, width)


def _shared(rng, shape):
    order = rng.choice(((1, 0), (1, 0), (0, 1)))
    if rng.random() < 0.2:
        interval = shape[order[0]] * rng.choice((1, 2))
        return layouts.PaddedShared([(interval, 1 << rng.randrange(5))], order, shape)
    vec, per_phase, max_phase = (1 << rng.randrange(limit) for limit in (5, 3, 4))
    return layouts.SwizzledShared(vec, per_phase, max_phase, order)
