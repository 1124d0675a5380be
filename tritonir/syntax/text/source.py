"""What the parser keeps of the text, so that whatever no pass touched prints as it was read."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple

from tritonir.dialects.table import ALL_VERSIONS, Versions
from tritonir.ir import (
    Attribute,
    Block,
    DenseAttr,
    Location,
    Operation,
    Region,
    Type,
    Value,
)

WARP_SPECIALIZE = "ttg.warp_specialize"


class RegionStyle(NamedTuple):
    """What an op's own text takes over from a region's."""

    names_arguments: bool = False
    implies_yield: bool = False


PLAIN = RegionStyle()


class Template:
    """An op's text from its name to its location, with holes, and all that this text says.

    `segments` are format strings. Their fields number the operands, then the successors, then the
    arguments that the op's text names. `regions` says which region follows each segment but the
    last. Ops that differ only in their values share one template.
    """

    regions: tuple[tuple[int, RegionStyle], ...] = ()
    shape: tuple[int, ...] = ()
    verified = False
    outline: Outline | None = None
    # Only for an op in generic form: the attributes that stand in `<{...}>`.
    properties: frozenset[str] = frozenset()
    # Only for an opaque op in its own syntax: the types and attributes in its text.
    opaque_terms: dict[str, Type | Attribute] | None = None

    def __init__(
        self,
        file: FileSource,
        name: str,
        operand_names: tuple[str, ...],
        operand_types: list[Type],
        result_types: list[Type],
        attributes: Mapping[str, Attribute],
        segments: list[str],
        versions: Versions,
    ) -> None:
        self.file = file
        self.name = name
        self.operand_names = operand_names
        self.operand_types = operand_types
        self.result_types = result_types
        self.attributes = attributes
        self.segments = segments
        self.versions = versions

    def describes(self, op: Operation) -> bool:
        """False if a field was assigned directly, which does not set `op.changed`."""
        has_its_operands = [value.type for value in op.operands] == self.operand_types
        return (
            op.name == self.name
            and op.attributes is self.attributes
            and (has_its_operands or op.name.startswith(WARP_SPECIALIZE))
            and [value.type for value in op.results] == self.result_types
        )


Recipe = tuple[int, Type]
"""A frame's number and the element to put in it, or -1 and the whole type."""


class Outline:
    """What templates share that differ only in shapes and layouts: see `reader/outlines.py`.

    `verified` says that the checks which no shape or layout can affect have passed.
    """

    verified = False

    def __init__(
        self,
        model: Template,
        places: list[int],
        recipes: list[Recipe],
        versions: tuple[Versions, Versions],
    ) -> None:
        self.name = model.name
        self.operand_names = model.operand_names
        self.attributes = model.attributes
        self.places = places
        self.recipes = recipes
        # The operands' numbers in the order of the text.
        self.fields = tuple(sorted(range(len(places)), key=places.__getitem__))
        self.versions = versions

    def attributes_for(self, result_types: list[Type]) -> Mapping[str, Attribute]:
        value = self.attributes.get("value")
        if self.name == "arith.constant" and isinstance(value, DenseAttr):
            retyped = DenseAttr(value.items, result_types[0])
            return MappingProxyType({**self.attributes, "value": retyped})
        return self.attributes


def escape(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def region_shape(op: Operation) -> tuple[int, ...]:
    """How many arguments each region has, or -1 where it has no block."""
    return tuple(len(r.blocks[0].arguments) if r.blocks else -1 for r in printed_parts(op)[1])


def printed_parts(op: Operation) -> tuple[tuple[Value, ...], tuple[Region, ...]]:
    """The operands and regions that an op's text shows, which may be those of an op inside it."""
    if op.name == WARP_SPECIALIZE and len(op.regions) == 2:
        holder = op.regions[1].blocks
        if holder and (inner := holder[0].first):
            return inner.operands, op.regions if inner.source else (op.regions[0], *inner.regions)
    return op.operands, op.regions


class OpSource:
    """`lead` is the space and comments before an op, and `trail` a comment after it on its line."""

    trail = ""
    # Unusual spellings, such as `%x#0` for `%x`: the usual one and the file's, by field number.
    # The results are field -1.
    spellings: dict[int, tuple[str, str]] | None = None

    def __init__(self, op: Operation, template: Template, lead: str, depth: int, loc: str) -> None:
        self.op = op
        self.template = template
        self.lead = lead
        self.depth = depth
        self.loc: Location | None = op.loc
        self.loc_text = loc

    @property
    def has_comment(self) -> bool:
        return bool(self.trail) or "//" in self.lead


class BlockSource:
    """`label` is a format string of the block's name and its arguments, or empty if it has none.

    `closing` is the space and comments before the `}` after it. `ops` lists the sources of its
    ops if any has a comment, which must outlive its op.
    """

    lead = label = trail = closing = ""
    indent: str | None = None
    ops: tuple[OpSource, ...] = ()

    def __init__(self, file: FileSource, block: Block, depth: int) -> None:
        self.file = file
        self.block = block
        self.depth = depth


class AliasDefinition:
    """`#name = value` or `!name = value`. `text` is None once the value has been replaced."""

    def __init__(self, name: str, value: Type | Attribute, text: str | None) -> None:
        self.name = name
        self.value = value
        self.text = text


Gap = list[str | AliasDefinition]
"""The definitions before a top-level op, or after the last."""


class FileSource:
    """`candidates` are the Tritons whose spellings the file has."""

    def __init__(self, text: str, first_line: int) -> None:
        self.text = text
        self.first_line = first_line
        self.gaps: list[Gap] = []
        self.gap_before: dict[OpSource, int] = {}
        self.locations: Mapping[str, str] = {}
        self.opaque: list[Template] = []
        self.may_have_comments = "//" in text
        self.commented_blocks: list[BlockSource] = []
        self.candidates: Versions = ALL_VERSIONS

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    def line(self, number: int) -> str | None:
        index = number - self.first_line
        return self._lines[index] if 0 <= index < len(self._lines) else None

    @property
    def aliases(self) -> list[AliasDefinition]:
        return [item for gap in self.gaps for item in gap if isinstance(item, AliasDefinition)]

    def replace_aliases(self, replace: Callable[[Any], Any]) -> None:
        """Map what each alias stands for, and each type and attribute in an opaque op's text.

        The caller must make the same replacement in all other ops.
        """
        for alias in self.aliases:
            value = replace(alias.value)
            if value is not alias.value:
                alias.value, alias.text = value, None
        for template in self.opaque:
            _replace_terms(template, replace)


def _replace_terms(template: Template, replace: Callable[[Any], Any]) -> None:
    terms = {}
    # The longest first, since one term's text may hold another's.
    for text, term in sorted((template.opaque_terms or {}).items(), key=lambda t: -len(t[0])):
        new = replace(term)
        new_text = text if new is term else str(new)
        template.segments = [s.replace(escape(text), escape(new_text)) for s in template.segments]
        terms[new_text] = new
    template.opaque_terms = terms
