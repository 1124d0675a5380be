"""The tables agree with themselves, and their effects are the right ones."""

import pytest
from syntax.snippets import function

from tritonir import dialects, syntax
from tritonir.dialects.enums import ENUMS
from tritonir.dialects.type_rules import KINDS
from tritonir.syntax.formats.compiler import formats_of
from tritonir.syntax.verifier.op_checks import ATTRIBUTE_KINDS


@pytest.mark.parametrize("dialect", dialects.DIALECTS)
def test_rows_are_complete(dialect):
    for spec in dialects.ops_of(dialect).values():
        assert spec.name.startswith(f"{dialect}.")
        assert len(spec.groups) == len(spec.operands) + len(spec.results), spec
        assert {group.kind for group in spec.groups.values()} <= {None, *KINDS}, spec
        assert {own.kind for own in spec.attributes.values()} <= {*ENUMS, *ATTRIBUTE_KINDS}, spec
        assert sum(map(len, spec.syntax)) == len(spec.versions), f"{spec} has overlapping formats"
        if formats := formats_of(spec):
            spelled = {group.name for each in formats for group in each.operands}
            assert spelled == set(spec.operand_names), spec


ASM = (
    'tt.elementwise_inline_asm "" {constraints = "", packed_element = 1 : i32, pure = PURE} -> i32'
)


@pytest.mark.parametrize(
    ("body", "pure", "removable"),
    [
        ("arith.addi %i, %i : i32", True, True),
        ("tt.load %p : !tt.ptr<f32>", False, True),
        ("tt.load %p {isVolatile = true} : !tt.ptr<f32>", False, False),
        ("tt.store %p, %f : !tt.ptr<f32>", False, False),
        ("tt.atomic_rmw fadd, relaxed, gpu, %p, %f : (!tt.ptr<f32>, f32) -> f32", False, False),
        ("llvm.intr.assume %c : i1", False, False),
        (ASM.replace("PURE", "true"), True, True),
        (ASM.replace("PURE", "false"), False, False),
        ("scf.if %c { arith.addi %i, %i : i32 }", True, True),
        ("scf.if %c { tt.load %p : !tt.ptr<f32> }", False, True),
        ("scf.if %c { scf.if %c { gpu.barrier } }", False, False),
        ("", True, False),
    ],
)
def test_effects(body, pure, removable):
    op = syntax.parse(function(body)).kernel.body.entry.first
    assert (dialects.is_pure(op), dialects.is_removable(op)) == (pure, removable)
