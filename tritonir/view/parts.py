"""The parts that every page is made of. A plain string only ever becomes text."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from urllib.parse import urlencode

from tritonir.diagnostics import printable

Child = str | bool | None | Iterable["Child"]


class Html(str):
    """Markup, which `tag` takes as it is."""


def tag(name: str, *children: Child, **attributes: object) -> Html:
    """`name` may end in classes, as in "p.muted". False and None are left out."""
    name, *classes = name.split(".")
    given = {"class": " ".join(classes) or None, **attributes}
    spelt = "".join(
        f" {key.replace('_', '-')}" + ("" if value is True else f'="{_text(str(value))}"')
        for key, value in given.items()
        if value is not None and value is not False
    )
    return Html(f"<{name}{spelt}>{joined(*children)}</{name}>")


def joined(*children: Child) -> Html:
    return Html("".join(_pieces(children)))


def _pieces(child: Child) -> Iterator[str]:
    if isinstance(child, str):
        yield child if isinstance(child, Html) else _text(child)
    elif isinstance(child, Iterable):
        for each in child:
            yield from _pieces(each)


def _text(text: str) -> str:
    return escape("\n".join(map(printable, text.expandtabs().split("\n"))))


def address(**state: object) -> str:
    return "#" + urlencode({key: value for key, value in state.items() if value is not None})


def prose(text: str) -> Html:
    """Every second piece between backticks is code."""
    pieces = enumerate(text.split("`"))
    return joined(tag("code", piece) if number % 2 else piece for number, piece in pieces)


def sentence(text: str) -> Html:
    return prose(text[:1].upper() + text[1:] + "." * (not text.endswith(".")))


def badge(text: str, tone: str = "plain", title: str | None = None) -> Html:
    """`tone` is plain, good, bad or error."""
    return tag(f"span.badge.{tone}", text, title=title)


def conflict_badge(ways: int, assumed: bool = False) -> Html:
    words = f"{ways}-way" if ways > 1 else "no conflicts"
    title = "This count rests on a model that was not measured on this chip" if assumed else None
    return badge(words + "*" * assumed, "bad" if ways > 1 else "good", title)


def heading(title: Child, detail: Child = None, *more: Child) -> Html:
    return tag("div.title", tag("h2", title), tag("p.muted", detail) if detail else None, more)


def listed(title: str, items: Iterable[Child]) -> Html:
    return joined(heading(title), tag("ul.card", (tag("li", item) for item in items)))


def place(path: str, line: int | None) -> Html:
    return tag("span.place", f"{os.path.basename(path)}:{line}", title=path)


def quoted(line: int | None, code: str) -> Html:
    return tag("pre.quote", tag("span.muted", f"{line}"), tag("code", code.strip()))


def copyable(texts: Mapping[str, str]) -> Html:
    """Each text after its label, with a button that copies it."""
    return tag(
        "div.copies",
        (
            (tag("span.muted", label), tag("code", text), _copy_button(label))
            for label, text in texts.items()
        ),
    )


def _copy_button(label: str) -> Html:
    return tag("button.copy", "Copy", type="button", aria_label=f"Copy for {label}")


def filters(key: str, choices: Mapping[str, Child]) -> Html:
    """Tabs that set one key of the address. The choice "" is the default."""
    buttons = (
        tag("button", label, type="button", data_key=key, data_value=value)
        for value, label in choices.items()
    )
    return tag("span.tabs", buttons)


def nav_link(href: str, label: Child, detail: Child = None, mark: Child = None) -> Html:
    small = tag("small", detail) if detail else None
    return tag("a.entry", tag("span.name", label), mark, small, href=href)


def nav_group(title: str, links: Iterable[Child]) -> Html:
    content = joined(links)
    return tag("section", tag("h4", title), content) if content else content
