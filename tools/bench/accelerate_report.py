"""Print the tables of a file that `tools.bench.accelerate -o` wrote, and draw its chart."""

import argparse
import json
import operator
from html import escape
from pathlib import Path
from statistics import geometric_mean, median, quantiles
from typing import NamedTuple

_NOTABLE_MICROSECONDS = 20
_RAGGED, _ROUND = slice(-1), slice(-1, None)
_MEAN = "Geometric mean"
_BARS = {"kernels": ("Triton kernels", "#2f6fde"), "step": ("whole step", "#e0a030")}
_LEFT, _TOP, _ROW, _PLOT = 130, 62, 26, 470


class Gain(NamedTuple):
    ratio: float
    error: float


def step_gain(stock, ours):
    """Steps that ran next to each other met the same host, so their ratio is the steadiest.

    It gives the median ratio, and its standard error as the quartiles have it.
    """
    ratios = list(map(operator.truediv, stock, ours))
    low, middle, high = quantiles(ratios)
    return Gain(middle, 0.93 * (high - low) / len(ratios) ** 0.5)


def _ratios(dynamic, static, mode, sizes):
    """How many times as fast `mode` is as stock, and as the static compile."""
    sizes = [str(size) for size in dynamic["sizes"][sizes]]

    def mean(ratio):
        return geometric_mean(ratio(dynamic[size], size) for size in sizes)

    def total(measured):
        own = measured["kernels"].items()
        return sum(t for k, (t, _) in own if k in dynamic["names"] or k.startswith("triton_"))

    def step(at):
        return step_gain(at["stock"]["steps"], at[mode]["steps"]).ratio

    def worst(names):
        return min(
            (
                took / dynamic[size][mode]["kernels"][name][0]
                for size in sizes
                for name, (took, count) in dynamic[size]["stock"]["kernels"].items()
                if name in names and took / count > _NOTABLE_MICROSECONDS
            ),
            default=1,
        )

    found = {
        "kernels": mean(lambda at, _: total(at["stock"]) / total(at[mode])),
        "step": mean(lambda at, _: step(at)),
        "worst kernel": worst(dynamic["names"]),
        "worst varied": worst(dynamic["varied"]),
        "worst step": min(step(dynamic[size]) for size in sizes),
    }
    if static.keys() >= set(sizes):
        found["to static"] = mean(lambda at, size: total(static[size]["static"]) / total(at[mode]))
        found["step to static"] = mean(
            lambda at, size: median(static[size]["static"]["steps"]) / median(at[mode]["steps"])
        )
    return found


def _rows(measured, mode, sizes):
    rows = {
        name: _ratios(found, measured.get("static", {}).get(name, {}), mode, sizes)
        for name, found in measured["dynamic"].items()
    }
    columns = dict.fromkeys(column for row in rows.values() for column in row)
    summary = {
        column: (min if "worst" in column else geometric_mean)(
            [row[column] for row in rows.values() if column in row]
        )
        for column in columns
    }
    return rows | {_MEAN: summary}


def print_tables(measured):
    print(measured.get("card"))
    for name, (stock, added) in measured.get("launch costs", {}).items():
        print(f"a launch by {name}: {stock:.1f} us, {added:+.1f} accelerated")
    first = next(iter(measured["dynamic"].values()))
    for mode in (mode for mode in ("accelerated", "model") if f"{mode} seconds" in first):
        for title, sizes in (("ragged", _RAGGED), ("round", _ROUND)):
            rows = _rows(measured, mode, sizes)
            print(f"\n{f'{mode}, {title}':20}", *(f"{column:>14}" for column in rows[_MEAN]))
            for name, row in rows.items():
                print(f"{name:20}", *(f"{ratio:14.2f}" for ratio in row.values()))
    print(f"\n{'':20} each size's step, with its standard error")
    for name, found in measured["dynamic"].items():
        sizes = (found[str(size)] for size in found["sizes"])
        gains = (step_gain(at["stock"]["steps"], at["accelerated"]["steps"]) for at in sizes)
        print(f"{name:20}", *(f"{ratio:8.3f} ± {error:.3f}" for ratio, error in gains))
    print(f"\n{'':20} first step, s: stock, added; all sizes: stock, added; warm; largest error")
    for name, found in measured["dynamic"].items():
        stock, added = found["stock seconds"], found["accelerated seconds"]
        modes = (mode for size in found["sizes"] for mode in found[str(size)].values())
        seconds = stock[0], added[0], sum(stock), sum(added), found["warm seconds"]
        error = max(mode.get("error", 0) for mode in modes)
        print(f"{name:20}", *(f"{each:7.1f}" for each in seconds), f"{error:9.1e}")


def chart(measured):
    """An SVG of the gains at ragged sizes. It has its own background, so it suits any page."""
    rows = _rows(measured, "accelerated", _RAGGED)
    names = sorted(rows, key=lambda name: (name == _MEAN, -rows[name]["kernels"]))
    scale = _PLOT / max(row[bar] for row in rows.values() for bar in _BARS)
    width, bottom = _LEFT + _PLOT + 50, _TOP + _ROW * len(rows)
    title = f"accelerate(): times as fast as stock Triton, ragged sizes, {measured['card']}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 20}" '
        f'width="{width}" font-family="sans-serif" font-size="12" fill="#222">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="10" y="22" font-size="14" font-weight="bold">{escape(title)}</text>',
        f'<path d="M{_LEFT + scale:.0f} {_TOP - 4}V{bottom}" stroke="#bbb"/>',
        f'<text x="{_LEFT + scale:.0f}" y="{bottom + 13}" text-anchor="middle">stock</text>',
    ]
    for order, (bar, (label, colour)) in enumerate(_BARS.items()):
        left = _LEFT + 130 * order
        parts.append(f'<rect x="{left}" y="35" width="11" height="11" fill="{colour}"/>')
        parts.append(f'<text x="{left + 16}" y="45">{label}</text>')
        for number, name in enumerate(names):
            top, ratio = _TOP + _ROW * number + 11 * order, rows[name][bar]
            parts += [
                f'<rect x="{_LEFT}" y="{top}" width="{ratio * scale:.0f}" height="10" '
                f'fill="{colour}"/>',
                f'<text x="{_LEFT + max(ratio, 1) * scale + 4:.0f}" y="{top + 9}" font-size="11">'
                f"{ratio:.2f}</text>",
            ]
    for number, name in enumerate(names):
        weight = "bold" if name == _MEAN else "normal"
        place = f'x="{_LEFT - 8}" y="{_TOP + _ROW * number + 15}" text-anchor="end"'
        parts.append(f'<text {place} font-weight="{weight}">{escape(name)}</text>')
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--chart", type=Path, metavar="FILE", help="write an SVG")
    args = parser.parse_args()
    measured = json.loads(args.file.read_bytes())
    print_tables(measured)
    if args.chart:
        args.chart.write_text(chart(measured))


if __name__ == "__main__":
    main()
