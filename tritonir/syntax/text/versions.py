"""Which Triton wrote a file. Files do not say, so their spellings have to."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from tritonir.dialects import encodings
from tritonir.dialects.table import ALL_VERSIONS, VERSIONS, Versions, version_range, version_text
from tritonir.dialects.type_rules import equivalent
from tritonir.ir import Version
from tritonir.syntax.text.scanner import ParseError
from tritonir.syntax.text.source import Template

_OLD_DIALECTS = ("triton_gpu.", "triton_nvidia_gpu.")
_OLD_TERMS = ("ttg.shared", "ttg.mma", "ttg.mfma", "tt.memdesc")


def reject_old_name(name: str, offset: int) -> None:
    if name.startswith(_OLD_DIALECTS) or name in _OLD_TERMS:
        raise too_old(f"'{name}'", offset)


def too_old(spelling: str, offset: int) -> ParseError:
    oldest, newest = version_text(VERSIONS[0]), version_text(VERSIONS[-1])
    return ParseError(
        f"this IR is from a Triton older than {oldest}: it has {spelling}",
        offset,
        f"tritonir reads Triton {oldest} to {newest}; compile the kernel again with one of those",
    )


class Evidence:
    """An op's syntax is certain evidence. Attributes are not: Triton ignores many it lacks."""

    def __init__(self) -> None:
        self._certain: dict[Versions, None] = {}
        self._likely: dict[Versions, None] = {}

    def add_op(self, certain: Versions, likely: Versions) -> Versions:
        """Gives the versions for which the op's text may stand as it is."""
        self._certain[certain] = self._likely[likely] = None
        return certain if likely is ALL_VERSIONS else certain & likely or certain

    def add_types(self, template: Template) -> None:
        """What older Tritons parse, but never produce and cannot compile."""
        if template.name not in ("arith.negf", "tt.broadcast") or not template.operand_types:
            return
        layouts = [type_.encoding for type_ in (*template.operand_types, *template.result_types)]
        if template.name == "arith.negf" and template.operand_types[0].shape:
            self._likely[version_range("3.8-")] = None
        elif template.name == "tt.broadcast" and not equivalent(layouts[0], layouts[-1]):
            self._likely[version_range("3.9-")] = None

    def candidates(self, terms: Mapping[Any, int]) -> Versions:
        """The versions that have all the spellings or, if none has, the most. Checks the terms."""
        likely = dict(self._likely)
        for term, offset in terms.items():
            reject_old_name(getattr(term, "name", "").lstrip("!"), offset)
            if problem := encodings.problem_with(term):
                raise ParseError(problem, offset)
            likely[encodings.versions_of(term)] = None
        return _best_supported(_best_supported(ALL_VERSIONS, self._certain), likely)


def _best_supported(versions: Versions, spellings: Collection[Versions]) -> Versions:
    if unanimous := versions.intersection(*spellings):
        return unanimous
    votes = {version: sum(version in each for each in spellings) for version in versions}
    return frozenset(version for version in versions if votes[version] == max(votes.values()))


def choose(candidates: Versions, preferred: Version | None) -> Version:
    """The candidate nearest to `preferred`. Without one, the installed Triton, else the newest."""
    if preferred:
        return min(candidates, key=lambda version: (abs(version[1] - preferred[1]), version))
    installed = _installed_triton() if len(candidates) > 1 else None
    return installed if installed and installed in candidates else max(candidates)


@cache
def _installed_triton() -> Version | None:
    # Importing Triton, or even the package metadata, takes longer than a whole run.
    for folder in sys.path:
        try:
            with open(os.path.join(folder, "triton", "__init__.py"), "rb") as file:
                match = re.search(rb"__version__ = .(\d+)\.(\d+)", file.read())
        except OSError:
            continue
        return (int(match[1]), int(match[2])) if match else None
    return None
