"""Time `accelerate()` beside stock Triton and `torch.compile(dynamic=False)`, on an NVIDIA GPU.

Each workload has a process for stock and accelerated, which share one compiled model, and one for
the static compile. They compile side by side from empty caches, and take turns with the GPU for
all timing and tuning. The sizes that are timed come after others, so none is folded in. Kernel
times are the profiler's, and a step's is the host's clock. It needs transformers, timm and
liger-kernel.
"""

import argparse
import contextlib
import fcntl
import itertools
import json
import os
import signal
import sys
import tempfile
import time
import timeit
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path

from tools.bench.accelerate_report import print_tables, step_gain
from tools.support.added_cost import added_cost
from tools.support.pool import Failed, each_result

_STEPS, _PROFILES = 3, 2
# A timing spans several steps, as a loop would.
_MICROSECONDS_A_TIMING, _ROUNDS = 5000, 8
# A step that waits for the host is noisy, and gets more rounds.
_STEADY_ENOUGH, _MOST_SECONDS_MORE = 0.003, 7
_LAUNCH_COSTS = "launch costs", False


@contextlib.contextmanager
def _locked(path, mode=fcntl.LOCK_EX):
    with open(path, "a") as file:
        fcntl.flock(file, mode)
        yield


class _Turns:
    """`waited` is the time spent on other processes, which no cold start should count."""

    def __init__(self, folder):
        self._folder, self.waited = folder, 0.0

    @contextlib.contextmanager
    def gpu(self):
        start = time.perf_counter()
        with _locked(self._folder / "gpu"):
            self.waited += time.perf_counter() - start
            yield

    def around(self, owner, name):
        method = getattr(owner, name)

        def alone(*arguments, **named):
            with self.gpu():
                return method(*arguments, **named)

        setattr(owner, name, alone)

    def seconds(self, work):
        start = time.perf_counter() - self.waited
        work()
        return time.perf_counter() - self.waited - start


def _kernel_times(run):
    """Microseconds a step, and launches a step, by kernel."""
    from torch.profiler import ProfilerActivity, profile

    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        _step_time(run)
    return {
        e.key: (e.device_time_total / _STEPS, e.count / _STEPS) for e in profiler.key_averages()
    }


def _step_time(run, steps=_STEPS):
    import torch

    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(steps):
        run()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / steps * 1e6


def _in_turns(modes, rounds, measure):
    """The modes take turns, there and back, so that a card that heats up slows all alike."""
    found = defaultdict(list)
    for turn in range(rounds):
        for mode in list(modes)[:: -1 if turn % 2 else 1]:
            with modes[mode]():
                found[mode].append(measure())
    return found


def _measure(run, modes):
    """The time of every round's step, and each kernel's best."""

    def warm_step_time():
        run()  # Turning hooks on or off empties Python's own caches.
        return _step_time(run, max(_STEPS, int(_MICROSECONDS_A_TIMING / once)))

    once = min(map(min, _in_turns(modes, 2, partial(_step_time, run)).values()))
    steps = _in_turns(modes, _ROUNDS, warm_step_time)
    pair, end = dict(list(modes.items())[:2]), time.monotonic() + _MOST_SECONDS_MORE
    while len(pair) > 1 and time.monotonic() < end:
        if step_gain(*map(steps.get, pair)).error < _STEADY_ENOUGH:
            break
        for mode, times in _in_turns(pair, _ROUNDS, warm_step_time).items():
            steps[mode] += times
    profiles = _in_turns(modes, _PROFILES, partial(_kernel_times, run))
    return {
        mode: {
            "steps": steps[mode],
            "kernels": {
                name: min(p.get(name, timed) for p in own) for name, timed in own[0].items()
            },
        }
        for mode, own in profiles.items()
    }


def _error(run, turned_on):
    """The largest relative difference of an output from the stock kernels', by its norm."""
    import torch

    torch.manual_seed(1)
    expected = [tensor.float() for tensor in run()]
    with turned_on():
        torch.manual_seed(1)
        pairs = zip(run(), expected, strict=True)
        errors = [(got.float() - want).norm() / want.norm().clamp(1e-6) for got, want in pairs]
    return torch.stack(errors).max().item()


@contextlib.contextmanager
def _compiling(folder, seconds):
    """No timing starts until all have left this, so one that takes too long must give up."""

    def give_up(*_):
        print(f"still compiling after {seconds} s", file=sys.stderr, flush=True)
        os._exit(1)  # torch.compile would catch an exception.

    with _locked(folder / "compiling", fcntl.LOCK_SH):
        signal.signal(signal.SIGALRM, give_up)
        signal.alarm(seconds)
        yield
        signal.alarm(0)


def _job(job, folder, with_model, seconds):
    name, is_static = job
    warnings.filterwarnings("ignore", module="torch")
    cache = tempfile.mkdtemp(dir=folder)
    os.environ.update(TORCHINDUCTOR_CACHE_DIR=cache, TRITON_CACHE_DIR=cache, OMP_NUM_THREADS="2")
    os.environ.update(TORCHINDUCTOR_COMPILE_THREADS="1")
    if job == _LAUNCH_COSTS:
        return _launch_costs(folder, seconds)
    with _compiling(folder, seconds):
        import torch
        from torch._inductor.runtime.triton_heuristics import CachingAutotuner

        import tritonir
        from tools.bench.accelerate_workloads import WORKLOADS
        from tritonir.runtime import acceleration
        from tritonir.runtime.acceleration.timing import Stopwatch

        workload, turns, found = WORKLOADS[name], _Turns(folder), {}
        turns.around(CachingAutotuner, "benchmark_all_configs")
        turns.around(Stopwatch, "seconds")
        torch.manual_seed(0)
        step, inputs = workload.make(partial(torch.compile, dynamic=not is_static))
        timed = workload.ragged if is_static else (*workload.ragged, workload.round)
        modes = {"static" if is_static else "stock": contextlib.nullcontext}
        modes |= {} if is_static else {"accelerated": tritonir.accelerate}
        if with_model and not is_static:
            modes["model"] = partial(tritonir.accelerate, choose="model")
        for size in timed if is_static else (*workload.earlier, *timed):
            for mode, turned_on in modes.items():
                with turned_on():
                    took = turns.seconds(partial(step, *inputs(size)))
                found.setdefault(f"{mode} seconds", []).append(took)
                print(f"{name}, {mode}, {size}: {took:.1f} s", file=sys.stderr, flush=True)
            torch.cuda.empty_cache()
        if not is_static:  # As a second process would start, but for what Triton has loaded.
            kept = dict(acceleration._states)
            acceleration._states.clear()
            with tritonir.accelerate():
                found["warm seconds"] = turns.seconds(partial(step, *inputs(timed[0])))
            acceleration._states.update(kept)
        _kernel_times(lambda: torch.ones(1, device="cuda"))  # The profiler starts slowly.
    with _locked(folder / "compiling"):
        for size in timed:
            run = partial(step, *inputs(size))
            found[size] = _measure(run, modes)
            for mode in list(modes)[1:]:
                found[size][mode]["error"] = _error(run, modes[mode])
        torch.cuda.empty_cache()
    with tritonir.accelerate() as on:
        names = [kernel.name for kernel in on.kernels]
        varied = [kernel.name for kernel in on.kernels if kernel.variants]
        return found | {"sizes": timed, "names": names, "varied": varied, "report": str(on)}


def _launch_microseconds(launch):
    return timeit.repeat(launch, number=100, repeat=2)[-1] / 100 * 1e6


def _launch_costs(folder, seconds):
    """The host's time for a launch so small that the card is never what it waits for."""
    with _compiling(folder, seconds):
        import torch

        import tritonir
        from testdata.basic import vector_add

        x, fused = torch.ones(4096, device="cuda"), torch.compile(torch.relu, dynamic=True)
        add, sizes = partial(vector_add[(4,)], x, x, x, BLOCK=1024), itertools.count(4097, 2)
        launches = {
            "@triton.jit": lambda: add(4001),
            "@triton.jit, a new size each time": lambda: add(next(sizes)),
            "torch.compile": lambda: fused(x),
        }
        for launch in launches.values():
            launch()
    with _locked(folder / "compiling"):
        costs = {
            name: added_cost(partial(_launch_microseconds, launch), tritonir.accelerate, 100)
            for name, launch in launches.items()
        }
    return {"card": torch.cuda.get_device_name(), "launch costs": costs}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help="the starts of their names (default: all)")
    parser.add_argument("--no-static", action="store_true", help="leave out the static compile")
    parser.add_argument("--model", action="store_true", help="also time choose='model'")
    parser.add_argument("-o", type=Path, metavar="FILE", help="write every measurement as JSON")
    parser.add_argument("--seconds", type=int, default=1800, help="the most for compiling")
    args = parser.parse_args()
    from tools.bench.accelerate_workloads import WORKLOADS

    names = [name for name in WORKLOADS if name.startswith(tuple(args.workloads) or "")]
    jobs = [(name, False) for name in names]
    jobs += [(name, True) for name in names if WORKLOADS[name].is_compiled and not args.no_static]
    with tempfile.TemporaryDirectory() as folder:
        job = partial(_job, folder=Path(folder), with_model=args.model, seconds=args.seconds)
        outcomes = dict(each_result(job, [*jobs, _LAUNCH_COSTS], len(jobs) + 1))
    failed = {job: found for job, found in outcomes.items() if isinstance(found, Failed)}
    for job, failure in failed.items():
        print(job, failure.message[-1500:])
    costs = outcomes.pop(_LAUNCH_COSTS)
    measured = {} if isinstance(costs, Failed) else costs
    for (name, is_static), found in outcomes.items():
        if not isinstance(found, Failed):
            measured.setdefault("static" if is_static else "dynamic", {})[name] = found
    text = json.dumps(measured)
    if args.o:
        args.o.write_text(text)
    print_tables(json.loads(text))
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
