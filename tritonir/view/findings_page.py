"""The findings of `tritonir-check` as one page, with the layout viewer for those about layouts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath

from tritonir.checks.kernel import GROUPS
from tritonir.checks.report import CheckReport, Entry
from tritonir.diagnostics import TritonIRError
from tritonir.view import cards, parts
from tritonir.view.frame import Site, render
from tritonir.view.kernel_site import KernelSite
from tritonir.view.parts import Html, address, tag
from tritonir.view.report import ModuleReport
from tritonir.view.scenes import Scenes

_ABOUT_LAYOUTS = (
    *("narrow-access", "uncoalesced", "bank-conflict"),
    *("layout-conversion", "cross-warp-reduction"),
)
_MOST_VIEWERS = 8


def findings_page(report: CheckReport) -> str:
    entries, scenes = report.entries, Scenes()
    kernels = _kernels(entries, scenes)
    costs = (e.finding.cost for e in entries if e.finding.rule in GROUPS["performance"])
    costliest = max(costs, default=0)
    found = [
        kernels[entry.job.file].card(entry, costliest)
        if entry.job.file in kernels and entry.finding.rule in _ABOUT_LAYOUTS
        else cards.finding_card(entry, costliest)
        for entry in entries
    ]
    summary = [tag("p", parts.sentence(line)) for line in report.summary().split("\n")]
    lists = {
        "undecided": [f"{u.position or u.function}: {u.rule}: {u.reason}" for u in report.doubts],
        "skipped": [f"{name}: {reason}" for name, reason in report.skipped],
    }
    views = {"findings": parts.joined(tag("section.card.verdict", summary), found)}
    nav = list(_rule_links(entries))
    for name, items in lists.items():
        if items:
            views[name] = parts.listed(name.title(), map(parts.prose, items))
            count = parts.badge(f"{len(items):,}")
            nav.append(parts.nav_link(address(view=name), tag("b", name.title()), None, count))
    back = parts.nav_link(address(view="findings"), "← All findings")
    sites = [kernel.site(back) for kernel in kernels.values()]
    links = (
        parts.nav_link(address(view=next(iter(site.views))), tag("code", site.title), _ending(file))
        for file, site in zip(kernels, sites, strict=True)
    )
    home = Site("Findings", None, [nav, parts.nav_group("Layouts of", links)], views)
    return render("tritonir-check", [home, *sites], scenes.data())


def _ending(file: str) -> str:
    """In a cache, the folder tells a kernel's variants apart."""
    return str(PurePath(*PurePath(file).parts[-2:]))


def _rule_links(entries: list[Entry]) -> Iterator[Html]:
    total = parts.badge(f"{len(entries):,}")
    yield parts.nav_link(address(view="findings"), tag("b", "All findings"), None, total)
    counts = Counter(entry.finding.rule for entry in entries)
    worst = {entry.finding.rule: entry.finding.severity for entry in reversed(entries)}
    for rule, count in counts.items():
        mark = parts.badge(f"{count:,}", cards.TONES[worst[rule]])
        yield parts.nav_link(address(view="findings", show=rule), rule, None, mark)


def _kernels(entries: list[Entry], scenes: Scenes) -> dict[str, KernelSite]:
    """Those with the costliest findings. Each adds a whole viewer."""
    kernels: dict[str, KernelSite] = {}
    for job in (entry.job for entry in entries if entry.finding.rule in _ABOUT_LAYOUTS):
        if job.file not in kernels and len(kernels) < _MOST_VIEWERS:
            with suppress(TritonIRError):
                if module := job.module():
                    prefix = f"kernel-{len(kernels)}."
                    kernels[job.file] = KernelSite(ModuleReport(module), scenes, prefix)
    return kernels
