"""The registry of rules: the names in square brackets, and what each means."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple


class Rule(NamedTuple):
    """`owner` is the pass or command that reports it. Two owners may share a name."""

    owner: str
    name: str
    explanation: str


RULES: dict[tuple[str, str], Rule] = {}


def declare_rules(owner: str, explanations: Mapping[str, str]) -> None:
    for name, explanation in explanations.items():
        RULES[owner, name] = Rule(owner, name, " ".join(explanation.split()))
