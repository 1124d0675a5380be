"""Compare our bases with the installed Triton's, on random layouts and on those of some files.

    python -m tools.check.layouts [--random 5000] [--seed 0] [FOLDER ...]

Layouts go to Triton as text, and that text is what our side reads too. Random layouts are drawn
until Triton has answered for as many as were asked for.
"""

import argparse
import sys
from collections import Counter
from itertools import islice
from pathlib import Path

import tritonir
from tools.support import layout_oracle
from tools.support.random_layouts import random_layouts
from tritonir.layouts import LayoutError, layout_of, parse_layout
from tritonir.layouts.registry import laid_out_shape, moved_bits


def compare(cases):
    """For each (layout, shape, bits): its kind, and "equal", "different" or "unanswered"."""
    questions = [
        (str(layout.to_attribute(layout_oracle.VERSION)), *rest) for layout, *rest in cases
    ]
    verdicts = []
    for (text, shape, _), theirs in zip(questions, layout_oracle.bases(questions), strict=True):
        layout = parse_layout(text)
        ours = layout.to_linear(shape).to_json()
        is_equal = theirs and all(ours[name] == bases for name, bases in theirs.items())
        verdicts.append(
            (layout.kind, "equal" if is_equal else "different" if theirs else "unanswered")
        )
        if theirs and not is_equal:
            print(f"{text} on {shape}\n  ours   {ours}\n  Triton {theirs}")
    return Counter(verdicts)


def check_random(count, seed=0):
    stream, counts = filter(_can_spell, random_layouts(seed)), Counter()
    while (missing := count - _total(counts, "equal") - _total(counts, "different")) > 0:
        counts += compare(list(islice(stream, missing)))
    return counts


def _can_spell(case):
    try:
        case[0].to_attribute(layout_oracle.VERSION)
    except LayoutError:
        return False
    return True


def check_files(paths):
    types = set()
    for path in paths:
        types |= {value.type for op in tritonir.load(path).walk() for value in op.results}
    cases = {}
    for type_ in types:
        if layout := layout_of(type_):
            cases[layout, laid_out_shape(type_, layout)] = moved_bits(type_)
    return compare([(*key, bits) for key, bits in cases.items()])


def _total(counts, verdict):
    return sum(count for (_, found), count in counts.items() if found == verdict)


def _show(title, counts):
    verdicts = ("equal", "different", "unanswered")
    print(f"{title}: " + ", ".join(f"{_total(counts, verdict)} {verdict}" for verdict in verdicts))
    for kind in sorted({kind for kind, _ in counts}):
        print(f"  {kind}: " + " / ".join(str(counts[kind, verdict]) for verdict in verdicts))
    return _total(counts, "different")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", type=Path, help="searched for .ttgir files")
    parser.add_argument("--random", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    different = _show("random", check_random(options.random, options.seed))
    for folder in options.folders:
        different += _show(folder.name, check_files(sorted(folder.rglob("*.ttgir"))))
    return different > 0


if __name__ == "__main__":
    sys.exit(main())
