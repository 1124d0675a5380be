"""Chooses what to run for each launch of one kernel, and when to make another variant."""

from __future__ import annotations

import threading
import warnings
from collections import deque
from functools import cached_property
from typing import Any

from tritonir.launches.samples import Sample
from tritonir.runtime.acceleration.host import Call, Host, Runner, Unsuited
from tritonir.runtime.acceleration.records import KernelRecord, State, Timing, VariantRecord
from tritonir.runtime.acceleration.timing import Stopwatch, can_time, is_capturing
from tritonir.runtime.acceleration.variants import Variant, Workshop
from tritonir.runtime.jit.report import PassWarning
from tritonir.transforms.accelerate.subject import Plan

Choice = tuple[Runner, VariantRecord]

_MOST_KEYS = 4096
_MOST_SAMPLES = 8
_MOST_ATTEMPTS = 32
# An event's own time is a third of this, and a launch from Python takes longer.
_SHORTEST_SECONDS = 8e-6
_LEAST_GAIN = 1.02
# Between these shares of the card's bandwidth a kernel has nothing to gain. Above them it cannot
# have touched all of its tensors, so nothing is known.
_SATURATED = (0.88, 1.1)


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
        sizes = (value.numel() for value in values if hasattr(value, "numel"))
        self.size = max(sizes, default=0).bit_length() // 2

    @cached_property
    def watch(self) -> Stopwatch | None:
        effects = self._shop.effects
        if effects is None or not can_time(self.values, effects, self.stream):
            return None
        return Stopwatch(self.call, self.values, effects, self.stream)


class Dispatcher:
    """A host looks in `choices` by `key_of(call)`, and calls `choose` if that fails."""

    def __init__(self, host: Host, state: State) -> None:
        self._host, self._settings = host, state.settings
        self.key_of, self._values_of = host.key_reader(), host.argument_reader()
        self.choices: dict[object, Choice] = {}
        self._record = KernelRecord(host.name)
        self._stock: Choice = host.stock, self._record.stock
        self._first_values = state.first_values[host.family]
        self._first_values.update(dict.fromkeys(host.never_constant))
        self._samples: deque[Sample] = deque(maxlen=_MOST_SAMPLES)
        self._shop = Workshop(host, state.settings)
        self._variants: list[Variant] | None = None
        self._attempts: set[str] = set()
        self._lock, self._has_failed = threading.Lock(), False
        state.records.append(self._record)

    def choose(self, call: Call, stream: int) -> Choice:
        with self._lock:
            try:
                key, may_work = self.key_of(call), not is_capturing()
            except (TypeError, AttributeError):  # Triton's launcher will judge these arguments.
                return self._stock
            try:
                choice = self._stock if self._has_failed else self._choose(call, stream, may_work)
            except Exception as error:
                self._has_failed, choice = True, self._stock
                self._record.note = _explained(self._host.name, error)
            if len(self.choices) >= _MOST_KEYS:
                self.choices.clear()
            if may_work:
                self.choices[key] = choice
            return choice

    def _choose(self, call: Call, stream: int, may_work: bool) -> Choice:
        host, launch = self._host, _Launch(call, self._values_of(call), stream, self._shop)
        sample = host.sample(launch.values, host.grid(host.stock, call))
        if not all(sample.grid):
            return self._stock
        if self._variants is None and may_work:
            self._recall()
        self._note_changes(sample)
        fitting = [each for each in self._variants or () if self._fits(each, sample, call)]
        if may_work and (new := self._attempt(launch, sample, fitting)):
            fitting += [new] if self._fits(new, sample, call) else []
        untimed = [each for each in fitting if launch.size not in each.record.timings]
        if untimed and may_work and self._settings.choose == "timing" and launch.watch:
            for variant, timing in zip(
                untimed, self._shop.time(untimed, launch.watch)[1:], strict=True
            ):
                variant.record.timings[launch.size] = timing
            self._remember()
        best = max(fitting, key=lambda each: _gain(each, launch.size), default=None)
        if best is None or _gain(best, launch.size) < _LEAST_GAIN:
            return self._stock
        return best.runner, best.record

    def _fits(self, variant: Variant, sample: Sample, call: Call) -> bool:
        grid = self._host.grid(variant.runner, call) if variant.draft.config else sample.grid
        return bool(variant.holds(sample.arguments, grid))

    def _note_changes(self, sample: Sample) -> None:
        self._samples.append(sample)
        for argument, value in zip(self._host.arguments, sample.arguments, strict=True):
            if self._first_values.setdefault(argument.name, value) != value:
                self._first_values[argument.name] = None

    def _attempt(self, launch: _Launch, sample: Sample, fitting: list[Variant]) -> Variant | None:
        """The last place is kept for a variant that asks little, for a launch that has no other."""
        assert self._variants is not None
        places = self._settings.variants - len(self._variants)
        if places <= bool(fitting) or len(self._attempts) >= _MOST_ATTEMPTS:
            return None
        names = [argument.name for argument in self._host.arguments]
        constants = [n for n, name in enumerate(names) if self._first_values[name] is not None]
        low_bits = [min(value & -value, 16) or 16 for value in sample.arguments]
        situation = str((low_bits, (fitting and "served") or (launch.size, constants, places)))
        if situation in self._attempts:
            return None
        self._attempts.add(situation)
        vary = places == 1 or len(constants) < len(names) or len(set(self._samples)) > 1
        plan = Plan(list(self._samples), constants * (places > 1), vary, is_general=places == 1)
        variant = self._make(launch, plan, fitting)
        if variant:
            self._variants.append(variant)
            self._record.variants.append(variant.record)
        self._remember()
        return variant

    def _make(self, launch: _Launch, plan: Plan, fitting: list[Variant]) -> Variant | None:
        watch = launch.watch if self._settings.choose == "timing" else None
        stock = self._shop.time([], watch)[0] if watch else None
        if watch and stock and (why := _beyond_help(stock, watch.bandwidth)):
            self._record.note, self._record.stock.timings[launch.size] = why, stock
            return None
        first = self._shop.draft(plan, launch.call, {})
        if any(each.draft.widths >= first.widths for each in fitting):
            return None
        if watch and stock:
            variant = self._shop.fastest(first, plan, launch.call, watch, stock.stock)
        else:
            variant = next(iter(self._shop.build([first] * first.is_promising)), None)
        self._record.note = "" if variant else "no fact about its launches would speed it up"
        return variant

    def _remember(self) -> None:
        changing = [name for name, value in self._first_values.items() if value is None]
        memory = {
            "attempts": sorted(self._attempts),
            "changing": changing,
            "note": self._record.note,
        }
        self._shop.save(self._variants or (), memory)

    def _recall(self) -> None:
        """With `choose="model"`, nothing may depend on what an earlier run saw."""
        self._variants, memory = (
            self._shop.load() if self._settings.choose == "timing" else ([], {})
        )
        self._record.variants += [variant.record for variant in self._variants]
        self._record.note = memory.get("note", "")
        self._attempts.update(memory.get("attempts", ()))
        self._first_values.update(dict.fromkeys(memory.get("changing", ())))


def _beyond_help(stock: Timing, bandwidth: float) -> str | None:
    if stock.stock < _SHORTEST_SECONDS:
        return "it is too short to gain"
    if _SATURATED[0] <= stock.bytes / stock.stock / bandwidth <= _SATURATED[1]:
        return "it already moves its tensors at the card's bandwidth"
    return None


def _gain(variant: Variant, size: int) -> float:
    """Untimed, it goes by the model, and the variant that knows most comes first."""
    if timing := variant.record.timings.get(size):
        return timing.stock / timing.variant
    is_modelled = variant.draft.is_promising and not variant.record.timings
    return _LEAST_GAIN + len(variant.draft.facts) / 1000 if is_modelled else 0
