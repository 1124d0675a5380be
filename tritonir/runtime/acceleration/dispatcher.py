"""Chooses what to run for each launch of one kernel, and when to make another variant."""

from __future__ import annotations

import threading
import warnings
from collections import deque
from functools import cached_property
from typing import Any

from tritonir.launches.samples import Sample
from tritonir.runtime.acceleration.attempts import Attempt
from tritonir.runtime.acceleration.host import Call, Host, Runner, Unsuited
from tritonir.runtime.acceleration.records import KernelRecord, State, Timing, VariantRecord
from tritonir.runtime.acceleration.timing import Stopwatch, can_time, is_capturing
from tritonir.runtime.acceleration.variants import Variant, Workshop
from tritonir.runtime.jit.report import PassWarning
from tritonir.transforms.accelerate.subject import Plan

Choice = tuple[Runner, VariantRecord]

_MOST_KEYS = 4096
_MOST_SAMPLES = 8
# An event's own time is a third of this, and a launch from Python takes longer.
_SHORTEST_SECONDS = 8e-6
# Timing starts from an empty cache, so a smaller gain over stock may be a loss in the real step.
_LEAST_GAIN = 1.05
_LEAST_GAIN_OVER_VARIANTS = 1.02
# At this share of the card's bandwidth, a kernel has nothing to gain.
_SATURATED = 0.88


def leave_alone(name: str, error: Exception, state: State) -> None:
    state.records.append(KernelRecord(name, note=_explained(name, error)))


def _explained(name: str, error: Exception) -> str:
    if isinstance(error, Unsuited):
        return str(error)
    why = f"{type(error).__name__}: {error}".strip()
    warnings.warn(f"tritonir could not accelerate {name}: {why}", PassWarning, stacklevel=4)
    return why.partition("\n")[0]


class _Launch:
    """One launch that has not been seen before. Its `size` class grows by one as it quadruples."""

    def __init__(self, call: Call, values: tuple[Any, ...], stream: int, shop: Workshop) -> None:
        self.call, self.values, self.stream, self._shop = call, values, stream, shop
        sizes = [value.numel() for value in values if hasattr(value, "numel")]
        self.size = max(sizes, default=0).bit_length() // 2

    @cached_property
    def watch(self) -> Stopwatch | None:
        effects = self._shop.effects if self._shop.may_time else None
        if effects is None or not can_time(self.values, effects, self.stream):
            return None
        return Stopwatch(self.call, self.values, effects, self.stream)


class Dispatcher:
    """A host looks in `choices` by `key_of(call)`, and calls `choose` if that fails."""

    def __init__(self, host: Host, state: State) -> None:
        self._host, self._settings, self._kept = host, state.settings, state.kept
        self.key_of, self._values_of = host.key_reader(), host.argument_reader()
        self.choices: dict[object, Choice] = {}
        self._record = KernelRecord(host.name)
        self._stock: Choice = host.stock, self._record.stock
        self._first_values = state.first_values[host.family]
        self._first_values.update(dict.fromkeys(host.never_constant))
        self._samples: deque[Sample] = deque(maxlen=_MOST_SAMPLES)
        self._shop = Workshop(host, state.settings)
        self._variants: list[Variant] | None = None
        self._losses: list[Attempt] = []
        self._beyond_help: dict[int, str] = {}
        self._has_tried_general = False
        self._lock, self._has_failed = threading.Lock(), False
        state.records.append(self._record)

    def choose(self, call: Call, stream: int) -> Choice:
        with self._lock:
            try:
                key = self.key_of(call)
                launch = _Launch(call, self._values_of(call), stream, self._shop)
            except (TypeError, AttributeError):  # Triton's launcher will judge these arguments.
                return self._stock
            choice, may_work = self._stock, True
            try:
                if not (self._has_failed or self._beyond_help.get(launch.size)):
                    may_work = not is_capturing()
                    choice = self._choose(launch, may_work)
            except Exception as error:
                self._has_failed, self._record.note = True, _explained(self._host.name, error)
            if len(self.choices) >= _MOST_KEYS:
                self.choices.clear()
            if may_work:
                self.choices[key] = choice
            return choice

    def _choose(self, launch: _Launch, may_work: bool) -> Choice:
        host, call = self._host, launch.call
        sample = host.sample(launch.values, host.grid(host.stock, call))
        if not all(sample.grid):
            return self._stock
        if self._variants is None and may_work:
            self._recall()
        self._note_changes(sample)
        fitting = [each for each in self._variants or () if self._fits(each, sample, call)]
        if may_work:
            self._time(fitting, launch)
            fitting += self._attempt(launch, sample, fitting)
        best = max(fitting, key=lambda each: _gain(each, launch.size), default=None)
        if best is None or _gain(best, launch.size) < _LEAST_GAIN:
            return self._stock
        return best.runner, best.record

    def _time(self, variants: list[Variant], launch: _Launch) -> None:
        untimed = [each for each in variants if launch.size not in each.record.timings]
        if untimed and launch.watch:
            stock, *timings = self._shop.time(untimed, launch.watch)
            self._record.stock.timings[launch.size] = stock
            for variant, timing in zip(untimed, timings, strict=True):
                variant.record.timings[launch.size] = timing
            self._remember()

    def _fits(self, variant: Variant, sample: Sample, call: Call) -> bool:
        grid = self._host.grid(variant.runner, call) if variant.draft.config else sample.grid
        return bool(variant.holds(sample.arguments, grid))

    def _note_changes(self, sample: Sample) -> None:
        self._samples.append(sample)
        for argument, value in zip(self._host.arguments, sample.arguments, strict=True):
            if self._first_values.setdefault(argument.name, value) != value:
                self._first_values[argument.name] = None

    def _attempt(self, launch: _Launch, sample: Sample, fitting: list[Variant]) -> list[Variant]:
        """A new variant for this launch, if there is room for one and it is the fastest."""
        places = self._settings.variants - self._kept[self._host.budget]
        full = f"no faster one among its {self._settings.variants} variants"
        if why := (full if places <= 0 else self._why_not(launch)):
            self._record.note = why
            return []
        names = [argument.name for argument in self._host.arguments]
        constants = [n for n, name in enumerate(names) if self._first_values[name] is not None]
        # The last place is kept for a variant that asks little, until one has been tried.
        is_reserved = places == 1 and not self._has_tried_general
        is_reserved &= not any(_is_general(each, constants) for each in self._variants or ())
        widest = max((each.draft.widths for each in fitting), default=None)
        kind = f"beat {widest}" if fitting else f"{launch.size} {constants}"
        attempt = Attempt(kind, launch.size, list(sample.arguments))
        if (is_reserved and fitting) or attempt.is_hopeless(self._losses):
            return []
        samples = list(self._samples)
        vary = places == 1 or len(constants) < len(names) or len(set(samples)) > 1
        plan = Plan(samples, constants * (places > 1), vary)
        self._has_tried_general |= is_reserved
        plans = [*[plan._replace(is_general=True)] * is_reserved, plan]
        made = (self._make(launch, plan, fitting) for plan in plans)
        winner = next((new for new in made if new and self._wins(new, launch, fitting)), None)
        if winner:
            self._keep([winner])
            attempt = attempt._replace(kind=f"beat {winner.draft.widths}")
        self._losses.append(attempt)
        self._remember()
        return [winner] if winner and self._fits(winner, sample, launch.call) else []

    def _why_not(self, launch: _Launch) -> str:
        """Why nothing can be gained in this size class, if the stock kernel's time shows that."""
        if launch.size not in self._beyond_help and launch.watch:
            (stock,) = self._shop.time([], launch.watch)
            self._record.stock.timings[launch.size] = stock
            self._record.note = _beyond_help(stock, launch.watch.bandwidth)
            self._beyond_help[launch.size] = self._record.note
            self._remember()
        return self._beyond_help.get(launch.size, "")

    def _wins(self, new: Variant, launch: _Launch, fitting: list[Variant]) -> bool:
        """It is timed afresh, since the best of several timings is likely a lucky one."""
        self._time([new], launch)
        gain = _gain(new, launch.size)
        if not new.record.timings:
            return gain > 0
        best = max((_gain(each, launch.size) for each in fitting), default=0)
        wins = gain >= max(_LEAST_GAIN, max(_LEAST_GAIN_OVER_VARIANTS, new.handicap) * best)
        self._record.note = "" if wins else f"the best variant tried was {gain:.2f}x"
        if wins and launch.watch and self._shop.differs(new, launch.watch):
            self._record.note = "a faster variant was dropped, since its results differed"
            return False
        return wins

    def _keep(self, variants: list[Variant]) -> None:
        self._variants = [*(self._variants or ()), *variants]
        self._record.variants += [variant.record for variant in variants]
        self._kept[self._host.budget] += len(variants)

    def _make(self, launch: _Launch, plan: Plan, fitting: list[Variant]) -> Variant | None:
        first = self._shop.draft(plan, launch.call, {})
        if any(each.draft.widths >= first.widths for each in fitting):
            return None
        if launch.watch:
            stock = self._record.stock.timings[launch.size].stock
            variant = self._shop.fastest(first, plan, launch.call, launch.watch, stock)
        else:
            variant = next(iter(self._shop.build([first] * first.is_promising)), None)
        self._has_tried_general |= not (first.asks_alignment or first.constants)
        none = "no rewrite that is proved" if self._shop.proves else "no fact about its launches"
        self._record.note = "" if variant else f"{none} would speed it up"
        return variant

    def _remember(self) -> None:
        changing = [name for name, value in self._first_values.items() if value is None]
        memory = {
            "losses": self._losses,
            "beyond help": list(self._beyond_help.items()),
            "stock": list(self._record.stock.timings.items()),
            "tried general": self._has_tried_general,
            "changing": changing,
            "note": self._record.note,
        }
        self._shop.save(self._variants or (), memory)

    def _recall(self) -> None:
        """With `choose="model"`, nothing may depend on what an earlier run saw."""
        variants, memory = self._shop.load() if self._shop.may_time else ([], {})
        self._keep(variants)
        self._record.note = memory.get("note", "")
        self._losses = [Attempt(*fields) for fields in memory.get("losses", ())]
        self._beyond_help = dict(memory.get("beyond help", ()))
        self._record.stock.timings = {n: Timing(*fields) for n, fields in memory.get("stock", ())}
        self._has_tried_general = memory.get("tried general", False)
        self._first_values.update(dict.fromkeys(memory.get("changing", ())))


def _beyond_help(stock: Timing, bandwidth: float) -> str:
    if stock.stock < _SHORTEST_SECONDS:
        return "it is too short to gain"
    if stock.bytes / stock.stock >= _SATURATED * bandwidth:
        return "it already moves its tensors at the card's bandwidth"
    return ""


def _is_general(variant: Variant, unchanged: list[int]) -> bool:
    return not variant.draft.asks_alignment and set(variant.draft.constants) <= set(unchanged)


def _gain(variant: Variant, size: int) -> float:
    """Untimed, it goes by the model, and the widest variant comes first."""
    if timing := variant.record.timings.get(size):
        return timing.stock / timing.variant
    is_modelled = variant.draft.is_promising and not variant.record.timings
    return _LEAST_GAIN + variant.draft.widths + len(variant.draft.facts) / 100 if is_modelled else 0
