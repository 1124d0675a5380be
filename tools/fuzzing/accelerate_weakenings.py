"""Each safety check of `--accelerate`, and an edit that weakens it, as in `weakenings.py`."""

from tools.fuzzing.weakenings import edits_in

WEAKENINGS = [
    *edits_in(
        "transforms.accelerate.subject",
        no_condition=("self._asked |= new", "pass"),
    ),
    *edits_in(
        "transforms.accelerate.constants",
        only_at_least=("(excess, -excess)", "(excess,)"),
        only_at_most=("(excess, -excess)", "(-excess,)"),
    ),
    *edits_in(
        "transforms.accelerate.comparisons",
        strictness=("- int(predicate.endswith('t') == truth)", ""),
        clause=("{clause, *smaller.needs", "{*smaller.needs"),
        operand_clauses=("{clause, *smaller.needs, *larger.needs}", "{clause}"),
        true_masks=("if constant_value(op.operand('mask')):", "if op.operand('mask'):"),
    ),
    *edits_in(
        "transforms.accelerate.narrowing",
        clauses=("None not in each and subject.ask(needs)", "None not in each"),
        upper_bound=("least, _MOST)", "least, 2 * _MOST + 1)"),
        lower_bound=("within(value, least,", "within(value, 2 * least,"),
        sign=("fits(0)", "fits(-_MOST)"),
        divisor=("_MOST) for value in _numbers(op)]", "_MOST) for value in _numbers(op)[:1]]"),
    ),
    *edits_in(
        "transforms.accelerate.sums",
        subtraction=("1 if name == 'arith.addi' else -1", "1"),
    ),
    *edits_in(
        "transforms.accelerate.alignment",
        clause=("{clause, *facts[number].needs}", "facts[number].needs"),
        size_clauses=("{clause, *facts[number].needs}", "{clause}"),
        divisor=("is_multiple(number, divisor)", "is_multiple(number, max(2, divisor // 2))"),
        one_value=("if low == high and (is_met or is_step):", "if is_met or is_step:"),
    ),
    *edits_in(
        "transforms.accelerate.division",
        correction=("'uge', rest, divisor", "'ugt', rest, divisor"),
        reciprocal=("build.constant(-1, i32)", "build.constant(2**31 - 1, i32)"),
        shared_run=("map(max, info.contiguity, info.constancy)", "type_.shape"),
    ),
    *edits_in(
        "transforms.accelerate.edges",
        nearest_lane=("last if 'l' in edge.predicate else first", "first"),
        nearest_from_below=("last if 'l' in edge.predicate else first", "last"),
        wrapping=("[has_no_wrap, build", "[build"),
        uniform_limit=("runs.is_uniform(edge.limit) and ", ""),
        rising=(" and sized[moving[0]][1].contiguity >= sized[moving[0]][0]", ""),
    ),
    *edits_in(
        "transforms.accelerate.interiors",
        first_trip=("in (start, build.binary('arith.subi', last, step)):", "in (last,):"),
        last_trip=("in (start, build.binary('arith.subi', last, step)):", "in (start,):"),
        wrap_clauses=("if edges and subject.ask(clauses):", "if edges:"),
    ),
    *edits_in(
        "transforms.accelerate.dependence",
        square=("is_square or not", "not"),
        linear=("op.name in _LINEAR or moves_elements(op)", "True"),
    ),
    *edits_in(
        "transforms.accelerate.peeling",
        lane_numbers=(" or not all(map(is_spread, outer))", ""),
        accumulators=(" if safe else None", ""),
        short_row=("build.binary('arith.minsi', count, stop)", "count"),
        head_mask=("inside.set_operand(1, limit)", "pass"),
        same_limit=("limit.operands[0] is stop", "True"),
        alike_clauses=(", *are_alike}", "}"),
    ),
    *edits_in(
        "transforms.accelerate.starts",
        same_start=("frozenset((item for item in rests if item[1]))", "0"),
        stride_clause=("clauses.add(is_multiple(apart, run))", "pass"),
        one_stride=("if low != high:", "if False:"),
    ),
    *edits_in(
        "transforms.accelerate.tiles",
        along_the_row=("conjuncts(mask, _lane_inputs)", "conjuncts(mask)"),
        from_zero=("bool(op.attr('start') == 0)", "True"),
        lanewise=("is_lanewise(op) or divides_all_alike", "is_pure(op)"),
    ),
    *edits_in(
        "transforms.accelerate.trimming",
        clauses=("is_ready and subject.ask(clauses)", "is_ready"),
        whole_counter=("min(along.contiguity, along.divisibility)", "along.contiguity"),
        counts_up=("[a for a in needs if needs[a] is not None]", "list(needs)"),
        offset_wraps=("clauses |= needs", "pass"),
    ),
    *edits_in(
        "transforms.accelerate.turning",
        twice=("build.select(is_kept, most, build.constant(identity, most.type))", "most"),
        masked_lanes=(
            "wide.values[trim.edge.op.result], past_end)",
            "*[wide.values[trim.edge.op.result]] * 2)",
        ),
        short_row=("build.binary('arith.maxsi', limit, start)", "limit"),
        full_tile=("width - 2 * run", "width - run"),
    ),
    *edits_in(
        "transforms.accelerate.accumulators",
        same_reduction=("_reduction(user) == kind", "True"),
        masked=("is_masked or (kind[6:9] == 'add' and _is_zero_outside(element, inside))", "True"),
        zero_outside=("constant_value(op.operand('other')) == 0", "True"),
    ),
    *edits_in(
        "analysis.launch.sample_bounds",
        wrapping=("self._numeric(value) if exact is None else exact", "self.congruent(value)"),
        lower_clip=("found.low - least, -found.high + most", "-found.high + most"),
        upper_clip=("found.low - least, -found.high + most", "found.low - least"),
        factor_sign=("x.high * y.low, needs), y.low)", "x.high * y.low, needs))"),
        factor_signs=("needs), x.low, y.low)", "needs))"),
        numerator_sign=(
            "self._given(found, a.low, divisor.low)",
            "self._given(found, divisor.low)",
        ),
        divisor_sign=("self._given(found, a.low, divisor.low)", "self._given(found, a.low)"),
        remainder=("divisor.high - 1, needs", "divisor.high - 2, needs"),
    ),
]
