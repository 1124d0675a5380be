"""Send random Triton programs through the passes and through retargeting, and judge by NumPy.

The installed Triton compiles them. Their floats are small whole numbers, so every result is exact
and no tolerance hides a fault. `--show SEED` prints a program.
"""

import argparse
import os
import sys
import time
from collections import Counter
from functools import partial
from importlib.metadata import version
from math import inf

from tools.fuzzing.kernels.programs import Program
from tools.fuzzing.kernels.routes import ROUTES, try_seed
from tools.support.pool import Failed, each_result

_SECONDS_FOR_A_PROGRAM = 300


def _quietly(seed, device, count):
    """Triton prints the whole module when it fails on one."""
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), sys.stderr.fileno())
    return try_seed(seed, device, count)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "emulator", "cuda"), default="emulator")
    parser.add_argument("--count", type=int, default=100, help="programs (default: 100)")
    parser.add_argument("--first", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--routes", type=int, default=len(ROUTES), help="for each program")
    parser.add_argument("--jobs", type=int, help="processes (default: one for each core)")
    parser.add_argument("--minutes", type=float, default=inf, help="stop after this long")
    parser.add_argument("--show", type=int, metavar="SEED")
    args = parser.parse_args()
    if args.show is not None:
        print(Program(args.show))
        return 0
    job = partial(_quietly, device=args.device, count=args.routes)
    seeds, tally, faulty = range(args.first, args.first + args.count), Counter(), set()
    deadline, done = time.monotonic() + 60 * args.minutes, 0
    for seed, outcomes in each_result(job, seeds, args.jobs, _SECONDS_FOR_A_PROGRAM):
        if time.monotonic() > deadline:
            break
        done += 1
        if isinstance(outcomes, Failed):
            print(f"seed {seed}: {outcomes.message}", flush=True)
            faulty.add(seed)
            continue
        for outcome in outcomes:
            tally[outcome.verdict] += 1
            if outcome.detail:
                detail = outcome.detail.strip().partition("\n")[0]
                print(f"seed {seed}, {outcome.route}: {outcome.verdict}: {detail}", flush=True)
            if outcome.is_our_fault:
                faulty.add(seed)
    print(f"{done} programs, Triton {version('triton')}, {args.device}: {dict(tally)}")
    print(f"{len(faulty)} with a fault: {sorted(faulty)}")
    return bool(faulty)


if __name__ == "__main__":
    sys.exit(main())
