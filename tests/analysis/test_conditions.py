"""Conditions against Python's own arithmetic, and the kernel's test against both."""

import pytest
from buffer_ops.snippets import kernel, launch
from hypothesis import given, settings
from hypothesis import strategies as st

import tritonir
from tritonir.interpreter import RunOptions, interpret
from tritonir.launches.condition_syntax import parse_clauses
from tritonir.launches.conditions import Condition, launch_condition, unproved
from tritonir.launches.polynomials import any_launch
from tritonir.rewrite import Builder
from tritonir.transforms.guards.kernel_checks import KernelChecks

PARAMETERS = "%a: i32, %b: i32, %c: i64"
seeded = settings(max_examples=150, deadline=None, derandomize=True, database=None)
shapes = ["({} + {})", "({} - {})", "({} * {})", "({} // max({}, 1))", "min({}, {})", "max({}, {})"]
expressions = st.recursive(
    st.sampled_from(["a", "b", "c", "grid[0]", "0", "3", "64", "2**31"]),
    lambda inner: st.builds(str.format, st.sampled_from(shapes), inner, inner),
    max_leaves=6,
)
comparisons = st.builds("{} {} {}".format, expressions, st.sampled_from(["<=", ">"]), expressions)
conditions = st.lists(comparisons, min_size=1, max_size=3).map(" and ".join)
narrow = st.one_of(st.integers(-4, 70), st.sampled_from([-(2**31), 2**31 - 1, 2**16]))
launches = st.tuples(narrow, narrow, narrow | st.just(2**62), st.sampled_from([1, 5, 2**31 - 1]))


def in_python(text, a, b, c, programs):
    return eval(text, {"a": a, "b": b, "c": c, "grid": [programs, 1, 1]})


@seeded
@given(conditions, launches)
def test_every_form_of_a_condition_agrees_with_python(text, values):
    module = kernel("", PARAMETERS)
    clauses = unproved(parse_clauses(text, module.kernel), any_launch)
    Condition(clauses, module.kernel).record()
    stored = launch_condition(tritonir.parse(str(module)).kernel)
    expected = in_python(text, *values)
    assert (not stored.failures([None, *values[:3]], values[3:])) == expected
    assert in_python(str(stored), *values) == expected
    source = stored.python_source(["p", "a", "b", "c"], ["grid[0]", "grid[1]", "grid[2]"])
    assert in_python(source, *values) == expected


@seeded
@given(comparisons, launches)
def test_the_kernel_computes_a_clause_exactly_or_knows_that_it_cannot(text, values):
    module = kernel("", PARAMETERS)
    tests = KernelChecks(module.kernel, Builder.at_start(module.kernel.body.entry))
    (clause,) = parse_clauses(text, module.kernel)
    holds = tests.holds(clause)
    in_range = tests.all_of(tests.in_range)
    tritonir.verify(module)
    seen = {}
    options = RunOptions(programs=[(0, 0, 0)])
    run = interpret(module, launch(*values[:3], grid=values[3]), options, observe=seen.__setitem__)
    assert not run.reports
    if seen[in_range]:
        assert bool(seen[holds]) == in_python(text, *values)
    else:
        assert max(map(abs, values)) > 70 or "2**31" in text


def test_implied_clauses_are_dropped():
    function = kernel("", PARAMETERS).kernel
    text = "a >= 0 and b >= 0 and 63 * a <= 1000 and 63 * a + b <= 900 and a * b >= -5"
    clauses = unproved(parse_clauses(text, function), any_launch)
    assert str(Condition(clauses, function)) == "a >= 0 and b >= 0 and 63 * a + b <= 900"


def test_version_one_of_the_stored_form_is_read():
    guard = '{condition = "0 <= arg1 <= 99 and arg2 * (grid[1] - 1) <= 7", version = 1 : i32}'
    text = str(kernel("", PARAMETERS)).replace(
        "i64) {", f"i64) attributes {{tritonir.guard = {guard}}} {{"
    )
    condition = launch_condition(tritonir.parse(text).kernel)
    assert condition.failures([None, 99, 7, 0], (9, 2, 1)) == []
    assert condition.failures([None, 100, 7, 0], (9, 2, 1)) == ["a <= 99 is false with a = 100"]
    with pytest.raises(tritonir.TritonIRError, match="format version 3"):
        launch_condition(tritonir.parse(text.replace("version = 1", "version = 3")).kernel)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stride >= 0", r"no integer argument 'stride' \(it has: a, b, c\)"),
        ("p >= 0", "no integer argument 'p'"),
        ("a >=", "invalid syntax"),
        ("a", "expected a comparison"),
        ("a != 0", "expected one of <"),
        ("a >= 0 or b >= 0", "expected a comparison"),
        ("a // b >= 0", "always positive"),
        ("a <= 9**9**9", "exponent"),
        ("a <= 0.5", "expected an integer"),
        ("__import__('os').getpid() >= 0", "expected an integer"),
        ("program_id(3) <= 5", "axis 0, 1 or 2"),
        ("a > 5 and a < 2", "no launch"),
        ("a > 2**31", "no launch"),
    ],
)
def test_a_bad_assumption_is_named(text, message):
    with pytest.raises(tritonir.TritonIRError, match=message):
        tritonir.run_passes(kernel("", PARAMETERS), "dce", tritonir.PassContext([text]))


@pytest.mark.parametrize(
    ("text", "version", "good", "bad"),
    [
        ("n % 8 == 0", 1, (1, -16), (0, 12)),
        ("n == 5", 1, (1, 5), (0, 6)),
        ("n == 0", 1, (1, 0), (0, -1)),
        ("n == -2", 1, (1, -2), (0, 0)),
        ("address(p) % 4 == 0", 2, (12, 1), (6, 0)),
    ],
)
def test_multiples_constants_and_addresses_are_stored_as_written(text, version, good, bad):
    module = tritonir.parse("tt.func public @f(%p: !tt.ptr<f16>, %n: i32) { tt.return }")
    context = tritonir.PassContext()
    context.require(module.kernel, text)
    context.bind_conditions()
    kernel = tritonir.parse(str(module)).kernel
    condition = tritonir.launch_condition(kernel)
    assert text in str(condition) and kernel.op.attr("tritonir.guard")["version"] == version
    assert not condition.failures(good, [1]) and condition.failures(bad, [1])
