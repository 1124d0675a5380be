"""Each safety check of the buffer-op pass and its analyses, and an edit that weakens it.

Edits are to the source as `ast.unparse` prints it, so that they survive reformatting.
"""

from typing import NamedTuple


class Weakening(NamedTuple):
    name: str
    module: str
    check: str
    weakened: str


def edits_in(module: str, **edits: tuple[str, str]) -> list[Weakening]:
    prefix = module.rpartition(".")[2]
    return [
        Weakening(f"{prefix}.{name}", f"tritonir.{module}", *edit) for name, edit in edits.items()
    ]


WEAKENINGS = [
    *edits_in(
        "transforms.addressing.buffer_ops.decide",
        limit_in_bytes=("// (element_bytes(access.pointers.type) or 1) - 1", "- 1"),
        limit_by_one=("or 1) - 1", "or 1)"),
        lower_bound=("if low >= 0 and high <= case.last:", "if high <= case.last:"),
        upper_bound=("if low >= 0 and high <= case.last:", "if low >= 0:"),
        marked=("not self._marked.covers(own.uniform) or ", ""),
        last_byte=("not self.has_byte_elements or high <= self.last", "True"),
        marked_lower_bound=("low >= 0 and high <= LARGEST", "high <= LARGEST"),
        base_above_argument=(" and self._marked.is_at_or_above_argument(own.uniform)", ""),
        trust_none=("self._trust != 'none' and self._natural_needs", "self._natural_needs"),
        guarded_trust_none=("self._trust == 'none' or not self.is_marked", "not self.is_marked"),
        guarded_marked=(" or not self.is_marked(case.access)", ""),
        sign_clauses=("_TRUSTED, tuple(needs))", "_TRUSTED)"),
        bound_clauses=("(*needs, *split.needs)", "tuple(split.needs)"),
        wrap_clauses=("(*needs, *split.needs)", "tuple(needs)"),
        near_argument_marked=("'none' and self.is_marked(case.access)", "'none'"),
        storage_undivided=(" and self._marked.counts_elements(split.lanes)):", "):"),
        storage_shift=("-shift // size", "-shift"),
        storage_last_byte=("size > 1 and ", ""),
        storage_marked=("size > 1 and self.is_marked(access)", "size > 1"),
        storage_start=("(*found.needs, starts_near(base.value))", "found.needs"),
        storage_natural_lanes=("(0,) if is_natural else (0, middle)", "(0, middle)"),
        near_argument_bytes=(" or case.has_byte_elements", ""),
        guard_limit=("case.last - shift)", "case.last - shift + 16)"),
        callee_grid=("self._is_kernel or symbol.kind == 'argument'", "True"),
    ),
    *edits_in(
        "transforms.addressing.buffer_ops.conversion",
        guard_none=("settings.guard != 'none' and ", ""),
        guard_on_callee=("'none' and self.is_kernel", "'none'"),
    ),
    *edits_in(
        "transforms.addressing.buffer_ops.windows",
        before=("{'bytes_before': shift}", "{'bytes_before': shift + 16}"),
        after=("BUFFER_BYTES - shift", "BUFFER_BYTES"),
        after_by_one=("BUFFER_BYTES - shift", "BUFFER_BYTES - shift + 1"),
        both_arguments=("for argument in arguments", "for argument in arguments[:1]"),
        base_is_argument=(" and term.operands[1].range.value == 0", ""),
    ),
    *edits_in(
        "transforms.addressing.scalar_loads",
        equal_lanes=("runs.is_uniform(load.pointers) and ", ""),
        first_lane=("mask is None or is_decided_by_first(mask, lengths, runs)", "True"),
        masked_lanes=("if mask and (not is_uniform[op]):", "if False:"),
        implied_mask=("if theirs and (not", "if False and (not"),
        total_ops=("if not any((word in op.name", "if True or any((word in op.name"),
    ),
    *edits_in(
        "analysis.addresses.elements",
        rising_side=("index == side", "True"),
        aligned_run=("min(axis.contiguity, axis.divisibility)", "axis.contiguity"),
        same_axes=("(op.name, op.attr('start'), axes)", "(op.name, op.attr('start'))"),
        same_predicate=("op.attr('predicate'), value.type.scalar", "value.type.scalar"),
    ),
    *edits_in(
        "transforms.addressing.buffer_ops.pages",
        entry_of_page=("(page * paging.length,)", "(page,)"),
        page_mask=("build.binary('arith.andi', mask, on_page) if mask else on_page", "mask"),
        table_mask=(" and can_load_by_blocks(paging.table, (paging.length,), runs)", ""),
        active_entry=(" and (active_source(access, paging.table) is not None)", ""),
    ),
    *edits_in(
        "transforms.addressing.buffer_ops.premises",
        natural_start=("build.compare('ult', start,", "build.compare('slt', start,"),
        dividend_wraps=("build.compare('ule', start, build.constant(highest, scalar)), ", ""),
        tile_wraps=("build.binary('arith.subi', size, count)", "size"),
        negative_size=("build.compare('sge', size, count), ", ""),
        close_rows=("build.compare('ule', widest,", "build.compare('sge', widest,"),
        signed_width=("build.compare('ule', widest,", "build.compare('sle', widest,"),
    ),
    *edits_in(
        "transforms.addressing.buffer_ops",
        guard_on_public_callee=("is_kernel(function)", "function.is_public"),
    ),
    *edits_in(
        "transforms.addressing.buffer_ops.fidelity",
        negative_zero=(" and copysign(1, number) > 0", ""),
        other=("number == 0 and copysign(1, number) > 0", "True"),
    ),
    *edits_in(
        "transforms.addressing.buffer_ops.support",
        masked_copy=("op.operand('mask') and (not op.operand('other'))", "False"),
    ),
    *edits_in(
        "transforms.addressing.buffer_ops.trust",
        both_arms_marked=("return operands[1:]", "return operands[1:2]"),
        subtraction=("op.operands[:row.keeps_sign]", "op.operands[:1]"),
        natural_leaves=("(value, axes).smin >= 0", "(value, axes).smax >= 0"),
        callee_marks=(
            "self._ranges.mark(node, 'tt.pointer_range')",
            "self._ranges.function.argument_attributes(node.index).get('tt.pointer_range')",
        ),
        call_result=(
            "return operands if name == 'tt.bitcast' and",
            "return operands[:1] if name in ('tt.bitcast', 'tt.call') and",
        ),
    ),
    *edits_in(
        "transforms.guards.kernel_checks",
        overflow_in_guard=("if not _fits(_product(a[1], b[1])):", "if False:"),
        direction=("-limit, 'sle'", "-limit, 'sge'"),
        overflow_in_sum=("if not _fits((a[1][0] + b[1][0], a[1][1] + b[1][1])):", "if False:"),
        large_constant=("self.in_range.append(self._build.constant(0, i1))", "pass"),
        rounding_down=("if low < 0:", "if False:"),
        garbage_divisor=(
            "not 0 < divisor[1][0] == divisor[1][1]",
            "divisor[1][0] != divisor[1][1]",
        ),
    ),
    *edits_in(
        "transforms.guards.assume",
        kernels_only=("filter(kernel_test(module), module.functions)", "module.functions"),
        last_program=("compare('sle', program", "compare('slt', program"),
        overflow=("if not tests.in_range:", "if True:"),
        contradiction=("clause.interval(limits)[1] < 0", "clause.interval(limits)[1] <= 0"),
    ),
    *edits_in(
        "launches.condition_syntax",
        strict=("ast.Lt: [-excess - 1]", "ast.Lt: [-excess - 2]"),
        remainder=("left - quotient * right", "left - quotient"),
        grid_size=("return self._last_program(axis) + 1", "return self._last_program(axis)"),
    ),
    *edits_in(
        "launches.conditions",
        weaker_fact=("*known, *kept)", "*[fact - 16 for fact in known], *kept)"),
        fact_needs_signs=("implies(other, clause, vouched)", "implies(other, clause, every)"),
    ),
    *edits_in(
        "analysis.flow.loops",
        public_callee=(" and function.name not in called", ""),
    ),
    *edits_in(
        "transforms.addressing.rebase_pointers",
        offsets_fit=("signed_limits(32)", "signed_limits(33)"),
    ),
    *edits_in(
        "analysis.addresses.accesses",
        shifted_fit=(" if high - shift <= most else None", ""),
    ),
    *edits_in(
        "analysis.addresses.splitting",
        loop_guess=("return new == old", "return True"),
        trip_count=("high += trips *", "high += min(trips, 1) *"),
        falling_lanes=("low += trips *", "low += 0 *"),
        both_branches=("hull(list(map(_span, lanes)))", "_span(lanes[0])"),
    ),
    *edits_in(
        "analysis.addresses.splits",
        sum_may_wrap=("if split.is_exact or split.lanes is None:", "if True:"),
        wrap_above=(" and uniform.range.smax + high <= most", ""),
        wrap_seen_from_result=("least <= actual.smin - high and ", ""),
        exact_before_extension=("self._exact(op, 0, source)", "source"),
        zero_extension=("name == 'arith.extui' and", "False and"),
        disjoint_bits=(" and has_disjoint_bits(*map(self._ranges.at(op).of, op.operands))", ""),
        block_aligned=("min(left.uniform.range.zeros, by.range.bits - 1)", "by.range.bits - 1"),
        block_natural=("is_natural and by.range.zeros", "by.range.zeros"),
        block_divisor=(" and by.range.zeros >= low_bits", ""),
        block_shift=("low_bits <= number < by", "0 <= number < by"),
        block_mask=(" and (number + 1) % (1 << low_bits) == 0", ""),
        uniform_select=("if test.lanes:", "if False:"),
        exact_before_division=("left = self._exact(op, varying, left)", "pass"),
    ),
    *edits_in(
        "analysis.addresses.terms",
        shift_fits=(" if fits else UNBOUNDED", ""),
        select_arms=("return hull(spans)", "return spans[0]"),
    ),
    *edits_in(
        "analysis.integers.facts",
        axes=("return (value, axes)", "return (value, () if axes == () else (0,))"),
        transposition=("axes[order.index(axis)]", "axes[axis]"),
        disjunction=(
            "== ('arith.andi' if truth else 'arith.ori')",
            "in ('arith.andi', 'arith.ori')",
        ),
        negation=("axes, not truth))", "axes, truth))"),
        only_sign_extension=(
            "op.name != 'arith.extsi'",
            "op.name not in ('arith.extsi', 'arith.extui')",
        ),
    ),
    *edits_in(
        "analysis.integers.ranges",
        else_branch=("(True, False)", "(True, True)"),
        branch_edge=("truth=index == 0", "truth=True"),
        loop_exit=("truth=receiver.op is None", "truth=True"),
        fixed_point=("if grown == assumed:", "if True:"),
        trips=("max(trips - 1, 0)", "max(trips - 2, 0)"),
        counter=("stop.smax - 1)", "stop.smax - 2)"),
        assume_in_branch=(
            "for op in stretch if op.name == 'llvm.intr.assume'",
            "for top in stretch for op in top.walk('llvm.intr.assume')",
        ),
        program_id=("bits, 0, MOST_PROGRAMS - 1", "bits, 0, 2 ** 24"),
        callee_marks=("marks.get(name) if self._is_kernel else None", "marks.get(name)"),
        assumed_grid=("count.clipped(1, last.smax + 1)", "count.clipped(1, last.smax // 2 + 1)"),
    ),
    *edits_in(
        "semantics.ranges",
        wrapping=("if turns != high + half >> bits:", "if False:"),
        unsigned_comparison=("('ult', 'ule') and other.smin >= 0", "('ult', 'ule')"),
        strict_bound=("self.smin, other.smax - (predicate == 'slt')", "self.smin, other.smax - 1"),
    ),
    *edits_in(
        "semantics.integers",
        remainder_sign=("max(min(a.smin, 0), -largest)", "0"),
        known_zeros=(
            "a.smax + b.smax, min(a.zeros, b.zeros)",
            "a.smax + b.smax, max(a.zeros, b.zeros)",
        ),
    ),
    *edits_in(
        "analysis.launch.launch_bounds",
        no_wrap_clause=("found.needing(needs)\n", "found\n"),
        last_program=("Bounds(ZERO, last)", "Bounds(ZERO, ZERO)"),
        loop_trips=("Bounds(ZERO, trips, counter.needs)", "Bounds(ZERO, ZERO, counter.needs)"),
        rising_counter=("Bounds(again.low - start.low,", "Bounds(ZERO,"),
    ),
    *edits_in(
        "analysis.launch.bounds",
        factor_sign=("Bounds(low, high, needs | signs)", "Bounds(low, high, needs)"),
        unsigned_operands=("for clause in more or ()", "for clause in ()"),
    ),
]

# Address programs seldom reach these. The 8-bit kernels of tests/analysis/test_runs.py do.
WEAKENED_RUNS = edits_in(
    "analysis.integers.runs",
    falling_run=("if op.name != 'arith.subi':", "if True:"),
    sum_divisibility=("a.divisibility_every(run, step), b", "a.divisibility, b"),
    crossing_run=("if not may_cross or known.bits >= 64:", "if True:"),
    negative_dividend=(" if dividend.smin >= 0 or 'ui' in op.name else 1", ""),
    unaligned_bits=("min(a.contiguity, a.divisibility, 1 << bits - 1)", "a.contiguity"),
    equality=("1 if relation in ('eq', 'ne') else ", ""),
    side_of_comparison=("relation in ('gt', 'le')", "relation in ('gt', 'ge')"),
)
