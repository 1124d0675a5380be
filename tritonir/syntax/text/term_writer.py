"""Writes terms (types and attributes) and locations, using the aliases defined so far."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tritonir.ir import Attribute, DialectAttr, Location, Type
from tritonir.ir.attributes import OtherAttr, quoted
from tritonir.ir.interned import Interned


class Terms:
    def __init__(self, locations: Mapping[str, str]) -> None:
        self._locations = locations
        self._aliases: dict[Type | Attribute, str] = {}
        self._texts: dict[Type | Attribute, str] = {}

    def define(self, name: str, value: Type | Attribute) -> None:
        if isinstance(value, Type | DialectAttr):
            self._aliases.setdefault(value, name)
            self._texts.clear()

    def text(self, term: Type | Attribute) -> str:
        text = self._texts.get(term)
        if text is None:
            text = self._texts[term] = self._aliases.get(term) or self.written_out(term)
        return text

    def written_out(self, term: Type | Attribute) -> str:
        """With aliases for what is inside it, but not for the whole."""
        return str(self._rebuilt(term) if self._aliases else term)

    def _rebuilt(self, term: Interned) -> Interned:
        return type(term)(*(self._abbreviated(getattr(term, name)) for name in term._fields))

    def _abbreviated(self, item: Any) -> Any:
        if isinstance(item, tuple):
            return tuple(map(self._abbreviated, item))
        if isinstance(item, DialectAttr) and item in self._aliases:
            return OtherAttr((self._aliases[item],))
        return self._rebuilt(item) if isinstance(item, Interned) else item

    def location(self, loc: Location | None) -> str:
        """With a space before it, or empty."""
        if loc is None:
            return ""
        if loc.aliases is self._locations or "#" not in loc.text:
            return f" {loc}"
        # It comes from another file, whose aliases mean nothing here.
        at = loc.position
        place = f"{quoted(at.file)}:{at.line}:{at.column}" if at else "unknown"
        return f" loc({quoted(loc.name)}({place}))" if loc.name else f" loc({place})"
