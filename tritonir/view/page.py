"""The pages of `tritonir-layout`: for a module, one layout, or a pair."""

from __future__ import annotations

from collections.abc import Sequence

from tritonir.layouts import SharedAccess
from tritonir.layouts.linear import format_shape
from tritonir.targets import Target
from tritonir.view import parts
from tritonir.view.frame import Site, render
from tritonir.view.kernel_site import KernelSite, access_verdicts
from tritonir.view.parts import Html, tag
from tritonir.view.report import ModuleReport
from tritonir.view.scenes import Scenes, access_data
from tritonir.view.subject import Subject

_COMMAND = "tritonir-layout"


def module_page(report: ModuleReport) -> str:
    scenes = Scenes()
    return render(_COMMAND, [KernelSite(report, scenes).site()], scenes.data())


def layout_page(subject: Subject) -> str:
    scenes = Scenes()
    site = Site(subject.heading, views={"layout": _layout_view(scenes, subject)})
    return render(_COMMAND, [site], scenes.data())


def access_page(
    registers: Subject, shared: Subject, accesses: Sequence[SharedAccess], target: Target
) -> str:
    """A register layout and a buffer, linked, with the bank view of these accesses."""
    scenes = Scenes()
    panels = [
        scenes.panel("Registers", registers, shared.linear),
        scenes.panel("Shared memory", shared, shared.linear),
    ]
    labelled = [("store" if access.is_store else "load", access) for access in accesses]
    stage = scenes.stage(panels, [access_data(access, label, 0) for label, access in labelled])
    content = parts.joined(tag("section.card.verdict", access_verdicts(labelled)), stage)
    site = _pair_site(scenes, f"{registers.title} and {shared.title}", content, registers, shared)
    site.details = parts.badge(target.name)
    return render(_COMMAND, [site], scenes.data())


def conversion_page(source: Subject, result: Subject, cost: str) -> str:
    scenes = Scenes()
    stage = scenes.stage([scenes.panel("From", source), scenes.panel("To", result)])
    content = parts.joined(tag("p.card.verdict", "The conversion is ", tag("b", cost), "."), stage)
    site = _pair_site(scenes, f"{source.title} to {result.title}", content, source, result)
    return render(_COMMAND, [site], scenes.data())


def _pair_site(scenes: Scenes, title: str, content: Html, *subjects: Subject) -> Site:
    views = {"pair": content}
    links = []
    for number, subject in enumerate(subjects):
        views[name := f"layout-{number}"] = _layout_view(scenes, subject)
        shape = format_shape(subject.linear.shape)
        links.append(parts.nav_link(parts.address(view=name), tag("code", subject.title), shape))
    both = parts.nav_link(parts.address(view="pair"), tag("b", "Both"))
    return Site(title, None, [both, parts.nav_group("Layouts", links)], views)


def _layout_view(scenes: Scenes, subject: Subject) -> Html:
    attribute = tag("code.attribute", str(subject.layout)) if subject.layout else None
    title = parts.heading(subject.title, format_shape(subject.linear.shape), attribute)
    return parts.joined(title, scenes.layout_stage(subject))
