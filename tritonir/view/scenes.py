"""What the page's scripts draw. It is bases, never tables, so it does not grow with a tensor.

A scene shows panels side by side. Each panel's `link` maps its elements to numbers that all of
the scene's panels share: offsets into the buffer, if there is one.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from tritonir.layouts import LinearLayout, SharedAccess, gf2
from tritonir.view import palette
from tritonir.view.grid import Grid
from tritonir.view.parts import Html, tag
from tritonir.view.report import Record
from tritonir.view.subject import Subject


class Scenes:
    def __init__(self) -> None:
        self._layouts: dict[Subject, int] = {}
        self._records: list[Record] = []
        self._scenes: list[Record] = []

    def panel(
        self, role: str, subject: Subject, buffer: LinearLayout | None = None, stored: bool = False
    ) -> Record:
        if subject not in self._layouts:
            self._records.append(_layout_record(subject))
            self._layouts[subject] = len(self._layouts)
        shape = subject.linear.shape
        link = _offsets_in(buffer, shape) if buffer else gf2.powers_below(prod(shape))
        return {"role": role, "layout": self._layouts[subject], "link": link, "stored": stored}

    def stage(self, panels: Sequence[Record], accesses: Sequence[Record] = ()) -> Html:
        """The element in which these are drawn."""
        self._scenes.append({"panels": panels, "accesses": accesses})
        still = tag("noscript", "This is drawn with JavaScript. For a still, use --format svg.")
        return tag("div.stage", still, data_scene=len(self._scenes) - 1)

    def layout_stage(self, subject: Subject) -> Html:
        return self.stage(
            [self.panel("Tensor", subject), self.panel("Storage", subject, None, True)]
        )

    def data(self) -> Record | None:
        drawn = {"layouts": self._records, "scenes": self._scenes}
        return {"fills": palette.FILLS, "inks": palette.INKS, **drawn} if self._scenes else None


def access_data(access: SharedAccess, label: str, panel: int | None) -> Record:
    """`panel` is the one whose elements it moves."""
    figures = ("instruction", "instructions", "vector_bits", "run_bits", "element_bits", "padding")
    counts = ("ways", "cycles", "ideal_cycles", "assumed", "lanes", "repeats", "warps")
    return {name: getattr(access, name) for name in figures + counts} | {
        "label": label,
        "panel": panel,
        "banks": access.rule.banks,
        "groups": [phase.lanes for phase in access.phases()],
    }


def _layout_record(subject: Subject) -> Record:
    grid, linear = Grid(subject), subject.linear
    noun, span, _ = grid.colour_scheme
    return {
        "name": subject.title,
        "space": subject.space,
        "shape": linear.shape,
        "columns": grid.columns,
        "inputs": {name: linear.columns(name) for name in linear.inputs},
        "padding": subject.padding,
        "bits": subject.element_bits,
        "banks": subject.banks,
        "facts": subject.facts(),
        "colour": {"noun": noun, "span": span, "checker": grid.checker_lanes},
        "legend": grid.legend(),
    }


def _offsets_in(buffer: LinearLayout, shape: Sequence[int]) -> list[int]:
    """For each bit of a row-major index into `shape`: its offset, with the CTA above that."""
    by_axis = zip(buffer.pseudoinvert().bases.values(), shape, strict=True)
    size = buffer.inputs["offset"]
    steps = [steps[: gf2.log2(length)] for steps, length in by_axis]
    return [offset + size * sum(block) for axis in reversed(steps) for offset, *block in axis]
