"""The frame of every page: one HTML file that holds its data, style and scripts.

A page has one or more sites, each with a bar, a list of links and views. One view shows at a time.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files

from tritonir.view.parts import Child, Html, joined, tag

_DRAWING = ("layout.js", "grid.js", "banks.js", "scene.js")


@dataclass
class Site:
    """The first of `views` opens by default. Their names must differ from any other site's."""

    title: str
    details: Child = None
    nav: Child = None
    views: dict[str, Html] = field(default_factory=dict)


def render(command: str, sites: Sequence[Site], data: Mapping[str, object] | None = None) -> str:
    """`data` is what the scripts draw, if anything."""
    scripts = ("dom.js", "address.js", *_DRAWING * bool(data), "app.js")
    parts = {
        "title": tag("title", f"{sites[0].title} - {command}"),
        "style": _asset("page.css"),
        "body": joined(_site(command, site, site is sites[0]) for site in sites),
        # With no "<" in it, nothing from the user's file can end the script element.
        "data": json.dumps(data or {}, separators=(",", ":")).replace("<", "\\u003c"),
        "script": "\n".join(map(_asset, scripts)),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], _asset("page.html"))


def _site(command: str, site: Site, is_first: bool) -> Html:
    bar = tag("header.top", tag("h1", site.title), site.details, tag("span.brand", command))
    views = (
        tag("section.view", content, data_view=name, hidden=index > 0)
        for index, (name, content) in enumerate(site.views.items())
    )
    nav = tag("nav", site.nav) if site.nav else None
    frame = tag("div.frame", nav, tag("main", views, tabindex=-1))
    return tag("div.site", bar, frame, hidden=not is_first)


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
