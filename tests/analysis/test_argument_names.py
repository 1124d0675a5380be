"""Each integer argument has a spelling in a condition that fits it alone."""

import pytest

import tritonir
from tritonir.launches.argument_names import ArgumentNames
from tritonir.launches.condition_syntax import parse_clauses


def function_with(*names):
    arguments = ", ".join(f'%v{i}: i32 loc("{name}")' for i, name in enumerate(names))
    return tritonir.parse(f"tt.func public @f({arguments}) {{\ntt.return\n}}").kernel


@pytest.mark.parametrize(
    ("names", "spellings"),
    [
        (["s.0", "s.1.0", "shape.rows"], ["s[0]", "s[1][0]", "shape.rows"]),
        (["s", "s", "n"], ["arg0", "arg1", "n"]),
        (["arg1", "n", "n"], ["arg0", "arg(1)", "arg2"]),
        (["grid", "min", "lambda", "a b", "\ufb01"], [f"arg{i}" for i in range(5)]),
    ],
    ids=["tuples", "old tuples", "like a position", "not usable"],
)
def test_a_spelling_reads_back_as_its_argument(names, spellings):
    function = function_with(*names)
    assert list(map(ArgumentNames(function).in_condition, range(len(names)))) == spellings
    for index, spelling in enumerate(spellings):
        (clause,) = parse_clauses(f"{spelling} >= 5", function)
        assert [symbol.number for symbol in clause.inputs()] == [index]


@pytest.mark.parametrize("fact", ["s >= 0", "s[1] >= 0"])
def test_a_name_that_several_share_is_refused(fact):
    with pytest.raises(ValueError, match=r"'s' is ambiguous.*write arg0 or arg1"):
        parse_clauses(fact, function_with("s", "s"))
