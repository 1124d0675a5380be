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
from statistics import geometric_mean, median

from tools.support.pool import Failed, each_result

_ROUNDS, _STEPS = 2, 3
_LAUNCH_COSTS = "launch costs", False
_NOTABLE_MICROSECONDS = 20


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
    """Microseconds a step, by kernel."""
    from torch.profiler import ProfilerActivity, profile

    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        _step_time(run)
    return {
        e.key: (e.device_time_total / _STEPS, e.count / _STEPS) for e in profiler.key_averages()
    }


def _step_time(run):
    import torch

    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(_STEPS):
        run()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / _STEPS * 1e6


def _measure(run, modes):
    """The modes take turns, so that a card that heats up slows all alike."""
    steps, kernels = defaultdict(list), defaultdict(lambda: defaultdict(list))
    for _ in range(_ROUNDS):
        for mode, turned_on in modes.items():
            with turned_on():
                run()
                steps[mode] += [_step_time(run) for _ in range(4)]
                for name, timed in _kernel_times(run).items():
                    kernels[mode][name].append(timed)
    return {
        mode: {
            "step": median(steps[mode]),
            "kernels": {k: min(v) for k, v in kernels[mode].items()},
        }
        for mode in modes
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
        return found | {"sizes": timed, "names": names, "report": str(on)}


def _triton_time(measured, names):
    own = measured["kernels"].items()
    return sum(took for name, (took, _) in own if name in names or name.startswith("triton_"))


def _ratios(dynamic, static, mode, sizes):
    """How many times as fast `mode` is as stock, and as the static compile."""

    def mean(ratio):
        return geometric_mean(ratio(dynamic[size], size) for size in sizes)

    total = partial(_triton_time, names=dynamic["names"])
    notable = [
        took / dynamic[size][mode]["kernels"][name][0]
        for size in sizes
        for name, (took, count) in dynamic[size]["stock"]["kernels"].items()
        if name in dynamic["names"] and took / count > _NOTABLE_MICROSECONDS
    ]
    found = {
        "kernels": mean(lambda at, _: total(at["stock"]) / total(at[mode])),
        "step": mean(lambda at, _: at["stock"]["step"] / at[mode]["step"]),
        "worst kernel": min(notable, default=1),
    }
    if static.keys() >= set(sizes):
        found["to static"] = mean(lambda at, size: total(static[size]["static"]) / total(at[mode]))
        found["step to static"] = mean(
            lambda at, size: static[size]["static"]["step"] / at[mode]["step"]
        )
    return found


def _print_table(results, mode, title, sizes):
    rows = {
        name: _ratios(found, results.get((name, True), {}), mode, found["sizes"][sizes])
        for (name, is_static), found in results.items()
        if not is_static
    }
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    rows["geometric mean"] = {
        column: (min if "worst" in column else geometric_mean)(
            [row[column] for row in rows.values() if column in row]
        )
        for column in columns
    }
    print(f"\n{f'{mode}, {title}':26}", *(f"{column:>15}" for column in columns))
    for name, row in rows.items():
        print(f"{name:26}", *(f"{row[c]:15.2f}" if c in row else " " * 15 for c in columns))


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
    lines = [torch.cuda.get_device_name()]
    with _locked(folder / "compiling"):
        for name, launch in launches.items():
            times = defaultdict(list)
            for turned_on in (contextlib.nullcontext, tritonir.accelerate) * 15:
                with turned_on():
                    times[turned_on].append(timeit.timeit(launch, launch, number=500) / 500 * 1e6)
            stock, ours = map(min, times.values())
            lines.append(f"a launch by {name}: {stock:.1f} us, {ours - stock:+.1f} accelerated")
    return "\n".join(lines)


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
    print(outcomes.pop(_LAUNCH_COSTS))
    results = {job: found for job, found in outcomes.items() if not isinstance(found, Failed)}
    if args.o:
        args.o.write_text(json.dumps([[*job, found] for job, found in outcomes.items()]))
    for job in outcomes.keys() - results.keys():
        print(job, outcomes[job].message[-1500:])
    for mode in ("accelerated", "model")[: 1 + args.model]:
        _print_table(results, mode, "ragged", slice(-1))
        _print_table(results, mode, "round", slice(-1, None))
    print(f"\n{'':26} first step, s: stock, added; all sizes: stock, added; warm; largest error")
    for name, found in (
        (name, found) for (name, is_static), found in results.items() if not is_static
    ):
        stock, added = found["stock seconds"], found["accelerated seconds"]
        error = max(found[size]["accelerated"]["error"] for size in found["sizes"])
        seconds = (
            f"{each:7.1f}"
            for each in (stock[0], added[0], sum(stock), sum(added), found["warm seconds"])
        )
        print(f"{name:26}", *seconds, f"{error:9.1e}")
    return len(results) < len(jobs)


if __name__ == "__main__":
    sys.exit(main())
