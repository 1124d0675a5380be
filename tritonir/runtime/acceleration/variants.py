"""Makes the variants of one kernel: drafts, compiles and times them, and keeps them on disk."""

from __future__ import annotations

import contextlib
import hashlib
import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from triton.runtime import driver
from triton.runtime.cache import get_cache_manager
from triton.runtime.errors import OutOfResources

from tritonir.runtime.acceleration.drafts import Draft, draft, parse_ttir
from tritonir.runtime.acceleration.host import Call, Config, Host, Runner
from tritonir.runtime.acceleration.records import Settings, Timing, VariantRecord
from tritonir.runtime.acceleration.sources import Rewritten
from tritonir.runtime.acceleration.timing import Effects, Stopwatch, effects_of
from tritonir.runtime.installed import own_identity
from tritonir.transforms.accelerate.subject import Plan

_FILE_NAME = "tritonir-accelerate.json"
_FORMAT_VERSION = 1
_WORTH_TUNING_SECONDS = 20e-6
# Folded sizes serve few launches and take a place, so they must win by this much.
_CONSTANTS_HANDICAP = 1.04
# Above this share of the card's bandwidth, a kernel cannot have touched all of its tensors.
_MOST_BANDWIDTH = 1.1


class Variant:
    def __init__(self, draft: Draft, runner: Runner) -> None:
        self.draft, self.runner = draft, runner
        self.record = VariantRecord(draft.facts, draft.condition)
        self.holds = eval(f"lambda a, g: {draft.check}", {})
        self.handicap = _CONSTANTS_HANDICAP if draft.constants else 1


class Workshop:
    def __init__(self, host: Host, settings: Settings) -> None:
        self._host, self.may_time = host, settings.choose == "timing"
        self.proves = settings.prove
        self._texts: dict[str, str] = {}
        self._configs: list[Config] | None = None
        self._effects: list[Effects | None] = []
        chip = driver.active.utils.get_device_properties(driver.active.get_current_device())
        identity = f"{own_identity()} {host.identity} {settings} {sorted(chip.items())}"
        self._key = hashlib.sha256(identity.encode()).hexdigest()

    @property
    def effects(self) -> Effects | None:
        if not self._effects:
            self._effects = [effects_of(parse_ttir(self._host, self._ttir({})))]
        return self._effects[0]

    @cached_property
    def _cache(self) -> Any:
        return get_cache_manager(self._key)

    def _ttir(self, config: Config) -> str:
        if str(config) not in self._texts:
            self._texts[str(config)] = self._host.ttir(config)
        return self._texts[str(config)]

    def draft(self, plan: Plan, call: Call, config: Config, versions: bool = True) -> Draft:
        if config:  # Other block sizes have other grids, and those of earlier launches are unknown.
            sample = plan.samples[-1]._replace(grid=self._host.grid_for(config, call))
            earlier = [each._replace(grid=sample.grid) for each in plan.samples[:-1]]
            plan = plan._replace(samples=[*earlier, sample])
        return draft(
            self._host, self._ttir(config), config, plan, versions=versions, proves=self.proves
        )

    def fastest(
        self, first: Draft, plan: Plan, call: Call, watch: Stopwatch, stock: float
    ) -> Variant | None:
        """Of `first` and its rivals."""
        rivals = self._rivals(first, plan, call) if stock >= _WORTH_TUNING_SECONDS else ()
        # What the stock block sizes gain by alignment is the measure for later launches.
        drafts = {(each.text, str(each.config)): each for each in (first, *rivals) if each.facts}
        variants = self.build([each._replace(widths=first.widths) for each in drafts.values()])
        if len(variants) < 2:
            return variants[0] if variants else None
        timings = dict(zip(variants, self.time(variants, watch)[1:], strict=True))
        best = min(variants, key=lambda each: timings[each].variant * each.handicap)
        self._configs = [best.draft.config] if best.draft.config else []
        return best

    def _rivals(self, first: Draft, plan: Plan, call: Call) -> Iterator[Draft]:
        """Copies of code and folded sizes can both cost registers. Block sizes are tuned once."""
        configs = self._host.other_configs() if self._configs is None else self._configs
        yield from (self.draft(plan, call, config) for config in configs)
        if {"unmasked interior", "rows peeled", "tiles trimmed"} & {*first.facts}:
            yield self.draft(plan, call, {}, versions=False)
        if first.constants and not self._host.other_configs():
            yield self.draft(plan._replace(constants=(), sizes_vary=True), call, {})

    def build(self, drafts: Sequence[Draft]) -> list[Variant]:
        """Those that fit the card."""
        host, variants = self._host, []
        requests = [host.request(each.config) for each in drafts]
        pairs = zip(requests, drafts, strict=True)
        requests = [old._replace(source=Rewritten(old.source, new.text)) for old, new in pairs]
        with ThreadPoolExecutor() as threads:
            kernels = list(threads.map(host.compile, requests))
        for each, kernel in zip(drafts, kernels, strict=True):
            with contextlib.suppress(OutOfResources):
                variants.append(Variant(each, host.runner(each.config, kernel)))
        return variants

    def time(self, variants: Sequence[Variant], watch: Stopwatch) -> list[Timing]:
        """The stock kernel's timing, then each variant's."""
        seconds = watch.seconds(self._stock_and(variants, watch))
        moved = watch.bytes * (watch.bytes <= _MOST_BANDWIDTH * watch.bandwidth * min(seconds))
        return [Timing(seconds[0], own, moved) for own in seconds]

    def differs(self, variant: Variant, watch: Stopwatch) -> bool:
        """False too if the stock kernel differs from itself, as atomics may make it."""
        stock, own = self._stock_and([variant], watch)
        return not watch.agree(stock, own) and watch.agree(stock, stock)

    def _stock_and(self, variants: Sequence[Variant], watch: Stopwatch) -> list[partial[None]]:
        runners = [self._host.stock, *(variant.runner for variant in variants)]
        return [partial(self._host.launch, each, stream=watch.stream) for each in runners]

    def save(self, variants: Sequence[Variant], memory: dict[str, Any]) -> None:
        kept = [(each.draft, list(each.record.timings.items())) for each in variants]
        stored = {"version": _FORMAT_VERSION, "effects": self._effects, "variants": kept, **memory}
        self._cache.put(json.dumps(stored), _FILE_NAME, binary=False)

    def load(self) -> tuple[list[Variant], dict[str, Any]]:
        """What an earlier process saved. A damaged file costs only the time to choose again."""
        try:
            stored = json.loads(Path(self._cache.get_file(_FILE_NAME)).read_bytes())
            self._effects = [each and Effects(*each) for each in stored["effects"]]
            kept = [(Draft(*fields), timings) for fields, timings in stored["variants"]]
        except (OSError, ValueError, TypeError, LookupError):
            return [], {}
        variants = self.build([each for each, _ in kept])
        for variant in variants:
            timings = next(found for each, found in kept if each is variant.draft)
            variant.record.timings = {size: Timing(*fields) for size, fields in timings}
        return variants, stored
