"""`--explain`: the registry of rules as text. `docs/rules.md` is its output for `all`."""

from __future__ import annotations

from difflib import get_close_matches
from importlib import import_module
from itertools import groupby

from tritonir.cli.common import UsageError
from tritonir.diagnostics.rules import RULES, Rule
from tritonir.transforms.framework.registry import PassRegistry

# Rules are declared beside the code that reports them. Passes are found by their registry.
_HOMES = (
    "checks.kernel",
    "syntax.reader.explain",
    "transforms.migrate",
    "interpreter.runs",
    "runtime.compiler",
    "runtime.proving.passes",
)
_HEADING = """# Rules

A remark, a warning or a report of a run ends with a name in square brackets, such as
`[offset-range]`. That name is its rule. `tritonir-opt --explain offset-range` says what it means,
and `--explain all` prints this page.
"""


def all_rules() -> list[Rule]:
    for home in _HOMES:
        import_module(f"tritonir.{home}")
    registry = PassRegistry()
    for name in registry.names():
        registry.find(name)
    return sorted(RULES.values(), key=lambda rule: rule.owner.lstrip("-"))


def explanation(name: str) -> str:
    rules = all_rules()
    if name == "all":
        return _page(rules)
    name = name.strip("[]")
    if found := [rule for rule in rules if rule.name == name]:
        return "".join(f"{rule.name} ({rule.owner}): {rule.explanation}\n" for rule in found)
    near = get_close_matches(name, [rule.name for rule in rules], 1)
    raise UsageError(
        f"there is no rule {name!r}" + (f"; did you mean {near[0]!r}?" if near else "")
    )


def _page(rules: list[Rule]) -> str:
    parts = [_HEADING]
    for owner, own in groupby(rules, key=lambda rule: rule.owner):
        rows = "".join(f"| `{rule.name}` | {rule.explanation} |\n" for rule in own)
        parts.append(f"## {owner}\n\n| Rule | Meaning |\n|---|---|\n{rows}")
    return "\n".join(parts)
