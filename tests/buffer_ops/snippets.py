"""Short spellings for TTGIR: `I` is a tensor of 64 i32, `L` of i64, `M` a mask, `P` pointers."""

import re

import tritonir
from tritonir.interpreter import first_difference, interpret
from tritonir.launches.launch import Launch

MARKED = "{tt.divisibility = 16 : i32, tt.pointer_range = 32 : i32}"


def kernel(body, parameters="", *, element="f32", marks="", target="gfx942", version=(3, 9)):
    """The body sees `%p`, its splat `%ps`, and the lane numbers `%r`. `V` is the data's type."""
    warp = 64 if len(target) == len("gfx942") else 32
    body = f"""
      %r = tt.make_range {{end = 64 : i32, start = 0 : i32}} : I
      %ps = tt.splat %p : !tt.ptr<{element}> -> P
      {body}"""
    pointer = f"!tt.ptr<{element}>"
    for short, scalar in zip("ILMVP", ("i32", "i64", "i1", element, pointer), strict=True):
        body = re.sub(rf"\b{short}\b", f"tensor<64x{scalar}, #blocked>", body)
    backend = "" if ":" in target else "hip:"
    text = f"""
#blocked = #ttg.blocked<{{sizePerThread = [1], threadsPerWarp = [{warp}], warpsPerCTA = [1], \
order = [0]}}>
module attributes {{"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, \
ttg.target = "{backend}{target}", "ttg.threads-per-warp" = {warp} : i32}} {{
  tt.func public @test(%p: {pointer} {marks}{", " * bool(parameters)}{parameters}) {{{body}
    tt.return
  }}
}}
"""
    return tritonir.parse(text, filename="test.mlir", version=version)


def store_at(offsets, type_="I", mask=None):
    """Lines that write each lane's number through `%ps + offsets`."""
    return f"""
      %at = tt.addptr %ps, {offsets} : P, {type_}
      %data = arith.sitofp %r : I to V
      tt.store %at, %data{f", {mask}" if mask else ""} : P"""


def converted(module, *assumptions, like=None, **options):
    """A converted copy, and the remarks on its accesses. `like` is an example launch."""
    copy = tritonir.parse(str(module), filename=module.filename, version=module.version)
    context = tritonir.PassContext(assumptions, launch=like)
    tritonir.run_passes(copy, tritonir.BufferOps(**options), context)
    return copy, [remark for remark in context.remarks if remark.status != "note"]


def reasons(module, *assumptions, **options):
    return [remark.reason for remark in converted(module, *assumptions, **options)[1]]


def launch(*integers, grid=1, elements=2**34, start=2**33, dtype="f32"):
    """By default `%p` is in the middle of 64 GiB, so that any i32 offset is in bounds."""
    buffer = {"buffer": {"dtype": dtype, "elements": elements, "start": start}}
    arguments = [buffer, *({"int": number} for number in integers)]
    return Launch.from_json({"grid": [grid, 1, 1], "args": arguments})


def assert_same_memory(before, after, launch, options=None):
    expected, actual = (interpret(module, launch, options) for module in (before, after))
    assert [str(report) for report in expected.reports if report.is_error] == []
    assert [str(report) for report in actual.reports if report.kind != "trust-range"] == []
    assert first_difference(expected.memory, actual.memory) is None
