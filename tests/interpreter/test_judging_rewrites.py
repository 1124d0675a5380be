"""Short runs of the tools that judge --buffer-ops and --rebase-pointers with the interpreter."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tools.fuzzing.patching import Patch
from tools.fuzzing.programs import random_program
from tools.fuzzing.shrinking import shrunk
from tools.fuzzing.trial import PASSES, label, try_seed
from tools.fuzzing.weakenings import WEAKENINGS
from tools.support.corpus_launches import corpus_launch
from tritonir import syntax
from tritonir.interpreter import RunOptions, interpret, sample_programs

ROOT = Path(__file__).parents[2]
BY_NAME = {weakening.name: weakening for weakening in WEAKENINGS}


def tool(name, *arguments):
    command = [sys.executable, "-m", f"tools.{name}", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_random_programs_convert_and_keep_their_accesses():
    tally = Counter()
    failures = {seed: found.message for seed in range(300) if (found := try_seed(seed, tally))}
    assert not failures
    assert tally["comparisons"] > 2 * tally["programs"]
    assert min(tally["programs with calls"], tally["programs with facts"]) > tally["programs"] / 5
    for name in map(label, PASSES):
        assert tally[name, "converted"] > tally[name, "left"] / 2 > 0


def test_a_seed_always_gives_the_same_program():
    assert random_program(7) == random_program(7) != random_program(8)


@pytest.mark.parametrize("name", BY_NAME)
def test_each_weakening_still_finds_its_check(name):
    patch = Patch.of(*BY_NAME[name][1:])
    intact = {function.__code__ for function in patch.edited}
    with patch.applied():
        assert not patch.is_among(intact)
    assert patch.is_among(intact)


def test_weakened_checks_are_caught():
    names = ["decide.lower_bound", "bound_clauses", "sum_may_wrap", "loop_guess", "else_branch"]
    names += ["ranges.callee_marks", "guard_on_callee", "kernels_only", "assume.overflow"]
    assert "9 of 9 weakened" in tool("fuzzing.weaken_checks", "--count", "500", *names)


def test_a_failure_shrinks_and_still_fails():
    with Patch.of(*BY_NAME["fidelity.other"][1:]).applied():
        failure = next(filter(None, (try_seed(seed, Counter()) for seed in range(500))))
        smaller = shrunk(failure)
    assert "memory differs" in smaller.message
    assert len(smaller.program.text) < len(failure.program.text)


def test_the_fuzzer_as_a_command():
    assert "0 failures" in tool("fuzzing.addresses", "--count", "3", "--every-pass")


@pytest.mark.parametrize("kernel", ["l2norm_fwd_kernel", "get_mla_kv_buffer", "_bmm_chunk_fwd"])
def test_corpus_kernels_keep_their_accesses_past_4_gib(corpus, kernel):
    report = tool("check.corpus_rewrites", corpus, "--match", kernel)
    assert "files with addresses past 2^32 bytes" in report
    assert "no scaled launch" not in report


def test_a_sample_of_the_corpus_runs_in_bounds_for_every_target(corpus):
    for path in sorted(corpus.glob("*/*.ttgir"))[::19]:
        launch = corpus_launch(path)
        options = RunOptions(sample_programs(launch.grid, 1))
        run = interpret(syntax.load(str(path)), launch, options)
        assert not run.reports, path.name
