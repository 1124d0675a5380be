"""Edits that let more accesses convert. Each is made on trial, and undone if it does not help."""

from __future__ import annotations

from collections.abc import Callable

from tritonir.analysis.addresses.accesses import Access, pointer_access
from tritonir.analysis.addresses.terms import Uniform
from tritonir.analysis.integers.runs import Runs
from tritonir.ir import Operation, UnitAttr, i64
from tritonir.transforms.addressing.buffer_ops import pages
from tritonir.transforms.addressing.buffer_ops.conversion import Conversion
from tritonir.transforms.addressing.buffer_ops.premises import PremiseFinder, Premises
from tritonir.transforms.addressing.buffer_ops.verdicts import Convert, Leave
from tritonir.transforms.addressing.buffer_ops.versions import SecondVersion, stretch_around
from tritonir.transforms.addressing.scalar_loads import ScalarMaker, make_loads_scalar
from tritonir.transforms.framework.base import Pass, Remark
from tritonir.transforms.guards.binding import FALLBACK_MARK

_OUT_OF_REACH = ("offset-range", "false-of-launch")
# Each doubles a loop, and costs a few analyses of the whole function.
_MOST_VERSIONED_LOOPS = 4
_TESTED = "in a version of its loop that the kernel chooses by a test"


class Restructuring:
    """`conversion` is decided, but not yet built, for the function as it then is.

    One access of the source may now be several ops, or none. `gone` has a remark for each that
    became scalar loads, `silent` the ops that need none, and `tested` what to add to one.
    """

    def __init__(self, decide: Callable[[], Conversion], reporter: Pass) -> None:
        self._decide, self._reporter = decide, reporter
        self.gone: list[Remark] = []
        self.silent: set[Operation] = set()
        self.tested: dict[Operation, str] = {}
        self.conversion = decide()
        self._split_pages(self._unreached())

    def version_loops(self) -> None:
        for loop in list(dict.fromkeys(self._wanting().values()))[:_MOST_VERSIONED_LOOPS]:
            self._version(loop)

    def _unreached(self) -> list[Access]:
        return [
            access
            for access, verdict in self.conversion.verdicts.items()
            if verdict.reason in _OUT_OF_REACH and access.op not in self.silent
        ]

    def _split_pages(self, accesses: list[Access]) -> None:
        if not accesses:
            return
        runs, scalars = Runs(self.conversion.decider.ranges), ScalarMaker()
        planned = [
            (access, paging)
            for access in accesses
            if (paging := pages.paging_of(access, runs)) and pages.can_split(access, paging, runs)
        ]
        trials = [found for pair in planned if (found := pages.split_by_page(*pair, scalars))]
        if not trials:
            return
        verdicts = {access.op: verdict for access, verdict in self._decide().verdicts.items()}
        for trial in trials:
            if all(isinstance(verdicts[part], Convert) for part in trial.parts):
                self.tested[trial.parts[0]] = f"as one load for each of {len(trial.parts)} pages"
                self.silent.update(trial.parts[1:])
                grounds = f"it is now {len(trial.parts)} scalar loads, one for each page"
                remark = self._reporter.remark(trial.table, "converted", grounds, reason="scalar")
                trial.keep()
                self.gone += [remark] * (trial.table.block is None)
            else:
                trial.drop()
        self.conversion = self._decide()

    def _wanting(self) -> dict[Access, Operation]:
        """The accesses that a test might help, each with its innermost loop."""
        unreached = self._unreached()
        return {
            access: loop
            for access, verdict in self.conversion.verdicts.items()
            if (loop := next((op for op in access.op.ancestors() if op.name == "scf.for"), None))
            and (access in unreached or self._may_cap_its_tensor(access, verdict))
        }

    def _may_cap_its_tensor(self, access: Access, verdict: Convert | Leave) -> bool:
        """Whether a condition is about a tensor that may be large, and no launch says it holds.

        A kernel that moves its base by 64 bits has chosen one slice, such as an expert's weights.
        """
        conversion = self.conversion
        if conversion.knows_launch or conversion.decider.is_marked(access):
            return False
        if not isinstance(verdict, Convert) or not verdict.clauses or access.op in self.silent:
            return False
        base = verdict.split.uniform
        while isinstance(base, Uniform) and (base.merge or base.name == "tt.addptr"):
            if (
                base.operands
                and base.operands[1].type is i64
                and base.operands[1].range.value is None
            ):
                return False
            inner = base.merge.incoming[0] if base.merge else base.operands[0]
            base = inner if isinstance(inner, Uniform) else None
        pointer = base.value if base else None
        while pointer and pointer.op and pointer.op.name == "tt.addptr":
            if pointer.op.operands[1].type is i64:
                return False
            pointer = pointer.op.operands[0]
        return True

    def _version(self, loop: Operation) -> None:
        ranges, unreached = self.conversion.decider.ranges, self._unreached()
        finder = PremiseFinder(loop, ranges, Runs(ranges))
        accesses = [access for access, its in self._wanting().items() if its is loop]
        rows: Premises = {}
        starts: Premises = {}
        offsets: Premises = {}
        for access in accesses:
            own = finder.wrapping_rows(access)
            rows |= own
            if access in unreached:
                starts |= finder.natural_starts(access)
                offsets |= finder.close_rows(access)
        # From the cheapest test to the dearest.
        attempts = [rows, starts and rows | starts, offsets and rows | offsets]
        for premises in filter(None, attempts):
            if self._try(loop, premises, accesses):
                return

    def _try(self, loop: Operation, premises: Premises, wanting: list[Access]) -> bool:
        originals = stretch_around(loop, premises)
        if originals is None:
            return False
        slow = [op for top in originals for op in top.walk() if pointer_access(op)]
        before = {access.op: verdict for access, verdict in self.conversion.verdicts.items()}
        saved = list(self.gone), set(self.silent), dict(self.tested)
        version = SecondVersion(originals, premises)
        fast = [op for op in version.copies if pointer_access(op)]
        for old, new in zip(slow, fast, strict=True):
            self.silent.update([new] * (old in self.silent))
            self.tested.update({new: self.tested[old]} if old in self.tested else {})
        self.silent.update(slow)
        function, is_kernel = self.conversion.function, self.conversion.is_kernel
        self.gone += make_loads_scalar(function, self._reporter, is_kernel=is_kernel)
        self.conversion = self._decide()
        self._split_pages([access for access in self._unreached() if access.op in fast])
        after = {access.op: verdict for access, verdict in self.conversion.verdicts.items()}
        helped = [
            old
            for old, new in zip(slow, fast, strict=True)
            if _is_better(before[old], after.get(new))
        ]
        is_worse = any(
            isinstance(before[old], Convert) and isinstance(after.get(new), Leave)
            for old, new in zip(slow, fast, strict=True)
        )
        if is_worse or not any(access.op in helped for access in wanting):
            version.drop()
            self.gone, self.silent, self.tested = saved
            self.conversion = self._decide()
            return False
        version.keep()
        for old, new in zip(slow, fast, strict=True):
            if old in helped:
                self.tested.setdefault(new, _TESTED)
            if old in helped or before[old].reason in _OUT_OF_REACH:
                old.set_attribute(FALLBACK_MARK, UnitAttr())
        self.conversion = self._decide()
        return True


def _is_better(before: Convert | Leave, after: Convert | Leave | None) -> bool:
    """None stands for an access that became scalar loads, or one load for each page."""
    if isinstance(after, Leave):
        return False
    if isinstance(before, Leave):
        return True
    return after is not None and not set(before.clauses) <= set(after.clauses)
