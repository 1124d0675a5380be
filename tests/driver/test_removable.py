"""Whatever has effects or may not end outlives every clean-up, wherever it is nested."""

import pytest

import tritonir
from tritonir import dialects

KERNEL = """
tt.func private @callee() {{
  tt.return
}}
tt.func public @f(%c: i1, %n: i32, %p: !tt.ptr<i32>, %t: tensor<64xi32>) {{
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %minus = arith.constant -1 : i32
  %programs = tt.get_num_programs x : i32
  {}
  tt.return
}}
"""
HOLDERS = {
    "if": "%r = scf.if %c -> i32 {{\n{}\nscf.yield %n : i32\n}} else {{\nscf.yield %n : i32\n}}",
    "for": "%r = scf.for %i = %zero to %n step %one iter_args(%a = %n) -> i32 : i32 {{\n{}\n"
    "scf.yield %a : i32\n}}",
    "region": "%r = scf.execute_region -> i32 {{\nscf.if %c {{\n{}\n}}\nscf.yield %n : i32\n}}",
    "reduce": '%r = "tt.reduce"(%t) <{{axis = 0 : i32}}> ({{\n^bb0(%x: i32, %y: i32):\n{}\n'
    "tt.reduce.return %x : i32\n}}) : (tensor<64xi32>) -> i32",
}
LOOP = "scf.for %k = %zero to %n step {} : i32 {{\n}} {{marked}}"
BLOCKS = (
    "scf.execute_region {{\ncf.br ^a\n^a:\ncf.cond_br %c, {}, ^b\n^b:\nscf.yield\n}} {{marked}}"
)
ASM = (
    '%v = tt.elementwise_inline_asm "trap;" {{constraints = "=r", packed_element = 1 : i32, '
    "pure = {}, marked}} -> i32"
)
EXTERN = (
    '%v = tt.extern_elementwise %n {{libname = "", libpath = "", symbol = "g", pure = {}, marked}}'
    " : (i32) -> i32"
)
STAYS = {
    "while": "scf.while : () -> () {\nscf.condition(%c)\n} do {\nscf.yield\n} attributes {marked}",
    "any step": LOOP.format("%n"),
    "zero step": LOOP.format("%zero"),
    "negative step": LOOP.format("%minus"),
    "cycle": BLOCKS.format("^a"),
    "call": "tt.call @callee() {marked} : () -> ()",
    "volatile": "%v = tt.load %p {isVolatile = true, marked} : !tt.ptr<i32>",
    "assert": 'tt.assert %c, "no" {marked} : i1',
    "asm": ASM.format("false"),
    "extern": EXTERN.format("false"),
    "opaque": '%v = "future.op"() {marked} : () -> i32',
}
GOES = {
    "unit step": LOOP.format("%one"),
    "grid step": LOOP.format("%programs"),
    "no cycle": BLOCKS.format("^b"),
    "load": "%v = tt.load %p {marked} : !tt.ptr<i32>",
    "pure asm": ASM.format("true"),
    "pure extern": EXTERN.format("true"),
}


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("inner", STAYS | GOES)
def test_clean_ups_keep_exactly_what_can_be_noticed(holder, inner):
    text = KERNEL.format(HOLDERS[holder].format((STAYS | GOES)[inner]))
    by_pass, by_call = tritonir.parse(text), tritonir.parse(text)
    tritonir.run_passes(by_pass, "cse,dce")
    outer = by_call.kernel.body.entry.terminator.previous
    assert not (inner in STAYS and dialects.is_pure(outer))
    tritonir.erase_if_dead(outer.results)
    assert ["marked" in str(by_pass), "marked" in str(by_call)] == [inner in STAYS] * 2
