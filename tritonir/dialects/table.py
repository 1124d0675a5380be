"""One row of the op table, and the small notations that its columns are written in.

The signature lists operands, then `->`, then results, as in `"ptr:ptr mask?=bools(ptr) -> ..."`:

    mask?  indices*     an optional one; any number of them
    ptr:ptr             its type must be of this kind, from `type_rules`
    mask=bools(ptr)     its type follows from another's, by this rule from `type_rules`
    token@3.7-          a result that only these versions have

An operand exists in the versions whose syntax mentions it. The attributes are written alike:

    axis:i32                 required
    rounding?:Rounding       optional; a capital starts the name of an enum
    contiguity:i32=1@3.7-    has a default, and exists from 3.7 on

The syntax is the op's text after its name, for all versions or by version range. Its notation is in
`syntax/formats/compiler.py`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache, cached_property

from tritonir.dialects.traits import Reach, View
from tritonir.ir import Operation, Version

Versions = frozenset[Version]
Check = Callable[[Operation], str | None]
"""Says what is wrong with an op, if anything."""

VERSIONS: tuple[Version, ...] = tuple((3, minor) for minor in range(3, 10))
ALL_VERSIONS: Versions = frozenset(VERSIONS)


@cache
def version_range(text: str) -> Versions:
    """The versions in `3.3`, `3.4-3.6`, `-3.8`, `3.9-` or `-`."""
    first, dash, last = text.partition("-")
    low = _version(first) if first else VERSIONS[0]
    high = _version(last) if last else VERSIONS[-1] if dash else low
    return frozenset(version for version in VERSIONS if low <= version <= high)


def _version(text: str) -> Version:
    major, minor = text.split(".")
    return int(major), int(minor)


def version_text(version: Version) -> str:
    return f"{version[0]}.{version[1]}"


class Effect(Enum):
    """What an op does to memory, not counting the ops in its regions."""

    NONE = "none"
    READ = "read"
    ALLOCATE = "allocate"
    DECLARED = "none if its `pure` attribute says so"
    ANY = "any"


class Group:
    """Operands or results that share a name."""

    __slots__ = ("arity", "kind", "name", "rule", "source", "versions")

    def __init__(self, text: str) -> None:
        declaration, _, versions = text.partition("@")
        match = re.fullmatch(r"(\w+)([?*]?)(?::(\w+))?(?:=(\w+)(?:\((\w+)\))?)?", declaration)
        if not match:
            raise ValueError(f"'{text}' is no operand or result group")
        self.name: str = match[1]
        self.arity: str = match[2]
        self.kind: str | None = match[3]
        self.rule: str | None = match[4]
        self.source: str | None = match[5]
        self.versions = version_range(versions or "-")


class AttributeSpec:
    """An attribute that belongs to the op, as opposed to a mark that a pass left on it."""

    __slots__ = ("default", "kind", "name", "required", "versions")

    def __init__(self, text: str) -> None:
        declaration, _, versions = text.partition("@")
        name, _, rest = declaration.partition(":")
        self.kind, _, self.default = rest.partition("=")
        self.name = name.removesuffix("?")
        self.required = not (name.endswith("?") or self.default or self.kind == "unit")
        self.versions = version_range(versions or "-")


class OpSpec:
    """One op's row. Its columns are compiled when first used, to keep start-up short.

    syntax        None if the op has only the generic form
    regions       None where their number varies
    parents       the ops that it may sit in, if not all
    old_names     by version range, the name that it had then
    may_not_end   for a loop, says whether it might run for ever
    speculatable  false if some operands are undefined behaviour, as in a division
    reach, view   see `traits.py`
    flows         see `flow.py`
    """

    def __init__(
        self,
        name: str,
        signature: str,
        syntax: str | Mapping[str, str] | None,
        effect: Effect = Effect.ANY,
        *,
        attributes: str = "",
        check: Check | None = None,
        versions: str = "-",
        old_names: Mapping[str, str] | None = None,
        regions: int | None = 0,
        successors: int | None = 0,
        terminator: bool = False,
        parents: tuple[str, ...] = (),
        isolated: bool = False,
        equal_groups: bool = False,
        may_not_end: Callable[[Operation], bool] | None = None,
        speculatable: bool = True,
        reach: Reach | None = None,
        view: View | None = None,
        flows: tuple[str, ...] = (),
    ) -> None:
        self.name = name
        self.effect = effect
        self.check = check
        self.regions = regions
        self.successors = successors
        self.terminator = terminator
        self.parents = parents
        self.isolated = isolated
        self.equal_groups = equal_groups
        self.may_not_end = may_not_end
        self.speculatable = speculatable
        self.reach = reach
        self.view = view
        self.flows = flows
        self.old_names = old_names or {}
        self._signature = signature
        self._attributes = attributes
        self._syntax = {versions: syntax} if syntax is None or isinstance(syntax, str) else syntax

    @cached_property
    def syntax(self) -> Mapping[Versions, str | None]:
        return {version_range(versions): text for versions, text in self._syntax.items()}

    @cached_property
    def versions(self) -> Versions:
        """The Tritons that have this op."""
        return frozenset().union(*self.syntax)

    @cached_property
    def operands(self) -> tuple[Group, ...]:
        return tuple(map(Group, self._signature.partition("->")[0].split()))

    @cached_property
    def results(self) -> tuple[Group, ...]:
        return tuple(map(Group, self._signature.partition("->")[2].split()))

    @cached_property
    def groups(self) -> Mapping[str, Group]:
        return {group.name: group for group in self.operands + self.results}

    @cached_property
    def operand_names(self) -> tuple[str, ...]:
        """The operand groups in order, over all versions."""
        return tuple(group.name for group in self.operands)

    @cached_property
    def attributes(self) -> Mapping[str, AttributeSpec]:
        return {spec.name: spec for spec in map(AttributeSpec, self._attributes.split())}

    @cached_property
    def routes(self) -> list[tuple[list[str], list[str]]]:
        """The words on either side of each of `flows`."""
        sides = (flow.partition("->") for flow in self.flows)
        return [(sources.split(), targets.split()) for sources, _, targets in sides]

    def name_in(self, version: Version) -> str:
        """How that Triton spells the op's name."""
        for versions, name in self.old_names.items():
            if version in version_range(versions):
                return name
        return self.name

    def __repr__(self) -> str:
        return f"<OpSpec {self.name}>"
