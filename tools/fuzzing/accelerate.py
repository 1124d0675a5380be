"""Run random kernels before and after `--accelerate`, on launches on both sides of its condition.

With `--weaken`, each safety check is weakened in turn, and the fuzzer must notice.
"""

import argparse
import contextlib
import json
import sys
from collections import Counter
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import tritonir
from tools.fuzzing.accelerate_weakenings import WEAKENINGS
from tools.fuzzing.index_kernels import WIDTH, random_kernel
from tools.fuzzing.patching import Patch
from tools.support.pool import Failed, each_result
from tritonir import TritonIRError
from tritonir.interpreter import RunOptions, first_difference, sample_programs
from tritonir.interpreter.checks import mark_failures
from tritonir.interpreter.execution import Interpreter
from tritonir.launches.allocation import Buffer
from tritonir.launches.arguments import Pointer
from tritonir.launches.contents import random_pattern
from tritonir.launches.dtypes import DTYPES

SEEDS = Path(__file__).with_name("accelerate_seeds.json")
"""The seed that last caught each weakening, which is tried first."""
PIPELINES = (
    *("accelerate", "accelerate", "accelerate{guard=kernel}", "accelerate{constant=a,m}"),
    *("accelerate{constant=all}", "narrow,align,unmask,multiply-to-divide", "accelerate"),
    *("unmask", "unmask", "align", "narrow"),
)
_ELEMENTS = 1 << 35
_BITS = (32, 32, 64, 64, 32)
_LONGEST_ROW = 200
_BUFFERS = [
    Buffer(name, _ELEMENTS // DTYPES[kind].itemsize * 2, random_pattern(DTYPES[kind], n, None))
    for n, (name, kind) in enumerate((("in", "i16"), ("out0", "i64"), ("out1", "i64")))
]


class Inputs(NamedTuple):
    """`skew` is how many elements past an aligned address the input starts."""

    sizes: tuple[int, ...]
    skew: int
    is_tiled: bool
    spare_tiles: int = 0

    @property
    def launch(self):
        n, m = (max(size, 1) for size in self.sizes[:2])
        grid = (-(-n // WIDTH) + self.spare_tiles, -(-m // 2), 1) if self.is_tiled else (1, m, 1)
        offsets = (_ELEMENTS + 2 * self.skew, _ELEMENTS, _ELEMENTS)
        pointers = (Pointer(b, at, b.dtype) for b, at in zip(_BUFFERS, offsets, strict=True))
        return tritonir.Launch(grid, (*pointers, *self.sizes))

    def with_size(self, index, number):
        half = 1 << _BITS[index] - 1
        most = half - 1 if index or self.is_tiled else _LONGEST_ROW
        sizes = (*self.sizes[:index], max(-half, min(number, most)), *self.sizes[index + 1 :])
        return self._replace(sizes=sizes)


def _size(random):
    return random.randrange(1, 24) * random.choice((1, 1, 2, 4, 8, 16))


def _neighbours(first, holds, random):
    """Launches like the first, and the two that lie next to each edge of the condition."""
    yield first._replace(spare_tiles=1)
    for index in range(len(first.sizes)):
        own = first.sizes[index]
        yield first.with_size(
            index, random.choice((_size(random), own + 1, own + 2, own + 4, -own))
        )
        yield first.with_size(index, own + WIDTH * random.randrange(2**26) if index else own % 7)
        for end in (2**33, -(2**33)):
            inside, outside = 0, end // WIDTH
            while abs(inside - outside) > 1:
                middle = (inside + outside) // 2
                fits = holds(first.with_size(index, own + middle * WIDTH))
                inside, outside = (middle, outside) if fits else (inside, middle)
            for steps in (inside, outside)[: 1 + (random.random() < 0.3)]:
                yield first.with_size(index, own + steps * WIDTH)
    if first.skew:
        yield first._replace(skew=random.randrange(8))
    yield from (first.with_size(4, WIDTH * random.randrange(2**26)) for _ in range(3))


class Case(NamedTuple):
    """A kernel, the inputs that it was specialised for, and what that gave."""

    before: str
    first: Inputs
    pipeline: str
    after: str
    reasons: set[str]


def case_of(seed):
    random, (text, is_tiled) = Random(~seed), random_kernel(seed)
    module = tritonir.parse(text)
    skew = 0 if module.kernel.argument_attributes(0) else random.choice((1, 2, 4))
    first = Inputs(tuple(_size(random) for _ in _BITS), skew, is_tiled)
    first = first.with_size(0, first.sizes[0] + (0 if is_tiled else 4 * WIDTH))
    pipeline = PIPELINES[seed % len(PIPELINES)]
    context = tritonir.run_passes(module, pipeline, tritonir.PassContext(launch=first.launch))
    return Case(text, first, pipeline, str(module), {each.reason for each in context.remarks})


def try_seed(seed, case=None):
    """A description of what went wrong, or None; and a count of what was tried."""
    before, first, pipeline, after, reasons = case or case_of(seed)
    random, tally = Random(seed), Counter(reasons, kernels=1)
    before, after = tritonir.parse(before), tritonir.parse(after)
    condition = tritonir.launch_condition(after.kernel)

    def holds(inputs):
        return not (condition and condition.failures(inputs.launch.arguments, inputs.launch.grid))

    if not holds(first):
        raise TritonIRError(f"{pipeline}: its own launch fails {condition}")
    machines = [Interpreter(module, None, check_hints=True) for module in (before, after)]
    for inputs in dict.fromkeys((first, *_neighbours(first, holds, random))):
        outcome = _compare(machines, after, inputs.launch) if holds(inputs) else "turned away"
        if outcome not in ("agree", "illegal", "turned away"):
            return f"{pipeline}, made for {first}, on {inputs}: {outcome}", tally
        tally[f"launches {outcome}"] += 1
    return None, tally


def _compare(machines, after, launch):
    options = RunOptions(sample_programs(launch.grid, 3))
    original = machines[0].run(launch, options)
    if original.reports:
        return "illegal"
    changed = machines[1].run(launch, options)
    problems = [*changed.reports, *mark_failures(after.kernel, launch.bind(after.kernel))]
    return str(
        problems[0] if problems else first_difference(original.memory, changed.memory) or "agree"
    )


def is_caught(weakening, seed):
    """A weakened pass that only crashes, or changes nothing, has not been caught miscompiling."""
    intact = _intact(seed)
    with _patch(weakening).applied(), contextlib.suppress(TritonIRError):
        return case_of(seed).after != intact and bool(try_seed(seed)[0])
    return False


@cache
def _intact(seed):
    return case_of(seed).after


@cache
def _patch(weakening):
    return Patch.of(*weakening[1:])


def _catching_seed(weakening, seeds):
    known = json.loads(SEEDS.read_text()).get(weakening.name, 0)
    return next((seed for seed in (known, *seeds) if is_caught(weakening, seed)), None)


def _weaken(names, seeds, jobs):
    chosen = [each for each in WEAKENINGS if any(name in each.name for name in names or [""])]
    caught = {}
    for weakening, seed in each_result(partial(_catching_seed, seeds=seeds), chosen, jobs):
        print(f"{weakening.name}: {'NOT CAUGHT' if seed is None else seed}", flush=True)
        caught |= {weakening.name: seed} if isinstance(seed, int) else {}
    known = json.loads(SEEDS.read_text()) | caught
    SEEDS.write_text(json.dumps(known, indent=0, sort_keys=True) + "\n")
    print(f"{len(caught)} of {len(chosen)} weakened checks were caught")
    return len(caught) < len(chosen)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000, help="kernels (default: 1000)")
    parser.add_argument("--first", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--jobs", type=int, help="processes (default: one for each core)")
    parser.add_argument("--weaken", nargs="*", metavar="NAME", help="those named so, or all")
    args = parser.parse_args()
    seeds = range(args.first, args.first + args.count)
    if args.weaken is not None:
        return _weaken(args.weaken, seeds, args.jobs)
    total = Counter(failures=0)
    for seed, result in each_result(try_seed, seeds, args.jobs):
        failure, tally = (result.message, {}) if isinstance(result, Failed) else result
        total.update(tally, failures=bool(failure))
        if failure:
            print(f"seed {seed}: {failure}", flush=True)
    print(*(f"{count:8} {name}" for name, count in total.most_common()), sep="\n")
    return bool(total["failures"])


if __name__ == "__main__":
    sys.exit(main())
