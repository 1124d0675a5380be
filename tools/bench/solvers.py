"""z3 beside Bitwuzla on tritonir-check's questions: python -m tools.bench.solvers SHARED

It needs z3-solver. The questions are those of the known bugs, the main set and the serving kernels
that neither bounds nor trying every point settles, without the contents of tables. z3 gets each as
the same bit-vectors, and as integers with explicit wrapping. Times are CPU time.
"""

import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from time import process_time, thread_time
from unittest import mock

import z3

import tritonir
from tools.bench.checker import known_bugs, listed_in
from tools.support.corpus_launches import corpus_launch, main_set
from tritonir.semantics.terms import LEAVES, in_order
from tritonir.validation import solver
from tritonir.validation.bit_vectors import Problem


def questions(shared):
    cases = [
        (folder / name, folder / "launch.json")
        for _, folder in known_bugs(shared)
        for name in ("bug.ttgir", "ok.ttgir")
    ]
    cases += [(path, corpus_launch(path)) for path in main_set(shared / "corpus", "small")]
    cases += [case for case in listed_in(shared / "serving", "file") if "mixed" in case[0].name]
    with mock.patch.object(solver, "_by_solver", wraps=solver._by_solver) as asked:
        for path, launch in cases:
            tritonir.check(path, launch=launch, select="correctness")
    return [call.args[0] for call in asked.call_args_list if call.args[3] > solver.BRIEFLY]


def by_bitwuzla(question):
    return Problem(question).solve(thread_time() + solver.SECONDS)


def by_z3(formulas):
    """z3's own limit is in wall time, so a thread watches its CPU time."""
    own, deadline = z3.Solver(), process_time() + solver.SECONDS
    own.add(formulas)
    with ThreadPoolExecutor(1) as thread:
        answer = thread.submit(own.check)
        while not wait([answer], timeout=0.05).done:
            if process_time() > deadline:
                own.interrupt()
    return {"sat": True, "unsat": False}.get(str(answer.result()))


def by_z3_bit_vectors(question):
    return by_z3(z3.parse_smt2_string(Problem(question)._solver.print_formula()))


def by_z3_integers(question):
    nodes, functions, bounds = {}, {}, []
    for term in in_order(question):
        parts = [nodes[part] for part in term.parts]
        if term.kind in LEAVES:
            name = functions.setdefault((term.data, len(parts)), f"f{len(functions)}")
            name = f"v{term.serial}" if term.kind == "variable" else name
            nodes[term] = z3.Function(name, *[z3.IntSort()] * (len(parts) + 1))(*parts)
            bounds += [term.low <= nodes[term], nodes[term] <= term.high]
        else:
            nodes[term] = _integer(term, parts)
    return by_z3([*bounds, nodes[question] == 1])


def _integer(term, parts):
    if term.kind == "sum":
        return sum(map(lambda a, b: a * b, parts, term.data[1:]), z3.IntVal(term.data[0]))
    a, b = parts[0], parts[-1]
    match term.kind:
        case "product":
            return a * b
        case "div" | "mod":
            return z3.If(b == 0, 0, a / b if term.kind == "div" else a % b)
        case "wrap":
            return (a - term.low) % (1 << term.data) + term.low
        case "choose":
            return z3.If(a == 1, parts[1], b)
        case "and":
            return z3.BV2Int(z3.Int2BV(a, 65) & z3.Int2BV(b, 65), is_signed=True)
        case "all":
            return z3.If(z3.And([part == 1 for part in parts]), 1, 0)
    return z3.If(a <= 0 if term.kind == "at_most_zero" else a == 0, 1, 0)


def main():
    asked, answers = questions(Path(sys.argv[1])), []
    for decide in (by_bitwuzla, by_z3_bit_vectors, by_z3_integers):
        start = process_time()
        # The integers get no facts about tables, so neither do the bit-vectors.
        with mock.patch.object(Problem, "_tell_entries_apart"):
            answers.append([decide(question) for question in asked])
        counts = Counter(answers[-1])
        print(f"{decide.__name__}: {counts[None]} of {len(asked)} left open,", end=" ")
        print(f"{process_time() - start:.1f} s", flush=True)
    rows = list(zip(*answers, strict=True))
    print(f"open in all: {sum(set(row) == {None} for row in rows)};", end=" ")
    print(f"contradictions: {sum({True, False} <= set(row) for row in rows)}")


if __name__ == "__main__":
    main()
