"""Show that the address fuzzer has teeth: weaken each safety check in turn, and see it fail.

The function that holds a check is swapped, in this process only, for an edited copy. A weakening
is caught by a seed that the fuzzer passes with the check intact, and fails without it.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tools.fuzzing.patching import Patch, functions_called
from tools.fuzzing.programs import both_signs
from tools.fuzzing.trial import fingerprint_of, try_seed
from tools.fuzzing.weakenings import WEAKENINGS
from tritonir.cli.progress import delayed_progress

SEEDS = Path(__file__).with_name("catching_seeds.json")
"""The seed that last caught each weakening, which is tried first."""


def catch(seed: int, patch: Patch) -> str | None:
    with patch.applied():
        failure = try_seed(seed, Counter())
    # A weakened pass that only crashes has not been caught miscompiling.
    if failure is None or failure.inputs is None:
        return None
    if try_seed(seed, Counter()):
        sys.exit(f"seed {seed} fails with no check weakened: run tools.fuzzing.addresses on it")
    return failure.message.partition("\n")[0]


def affected(seed: int, patches: dict[str, Patch]) -> Iterator[str]:
    """The weakenings that change what becomes of this program. The others need no run."""
    fingerprint = fingerprint_of(seed)
    with functions_called() as called:
        intact = fingerprint()
    for name, patch in list(patches.items()):
        if patch.is_among(called):
            with patch.applied():
                is_changed = fingerprint() != intact
            if is_changed:
                yield name


def catches(patches: dict[str, Patch], seeds: list[int]) -> Iterator[tuple[str, int, str]]:
    uncaught = dict(patches)

    def attempts() -> Iterator[tuple[str, int]]:
        yield from (pair for pair in json.loads(SEEDS.read_text()).items() if pair[0] in patches)
        with delayed_progress("programs") as progress:
            for done, seed in enumerate(seeds, 1):
                if not uncaught:
                    return
                yield from ((name, seed) for name in affected(seed, uncaught))
                progress(done, len(seeds))

    for name, seed in attempts():
        if message := catch(seed, uncaught[name]):
            del uncaught[name]
            yield name, seed, message


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only weakenings whose name has one of these")
    parser.add_argument("--first", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--count", type=int, default=20000, help="most programs to try")
    parser.add_argument("--record", action="store_true", help="store the seeds that catch them")
    args = parser.parse_args()
    chosen = [w for w in WEAKENINGS if any(name in w.name for name in args.names or [""])]
    patches, caught = {}, {}
    for weakening in chosen:
        try:
            patches[weakening.name] = Patch.of(*weakening[1:])
        except LookupError as error:
            print(f"{weakening.name}: OUT OF DATE: {error}")
    for name, seed, message in catches(
        patches, both_signs(range(args.first, args.first + args.count))
    ):
        print(f"{name}: seed {seed}: {message[:110]}", flush=True)
        caught[name] = seed
        if args.record:
            known = json.loads(SEEDS.read_text()) | caught
            SEEDS.write_text(json.dumps(known, indent=0, sort_keys=True) + "\n")
    for name in sorted(patches.keys() - caught.keys()):
        print(f"{name}: NOT CAUGHT")
    print(f"{len(caught)} of {len(chosen)} weakened checks were caught")
    return len(caught) < len(chosen) or not chosen


if __name__ == "__main__":
    sys.exit(main())
