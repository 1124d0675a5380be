"""Findings in SARIF 2.1.0, which code review tools read."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tritonir._version import __version__
from tritonir.diagnostics.findings import Finding


def sarif_result(finding: Finding, path: str, fingerprint: str) -> dict[str, Any]:
    """`path` is the Python file, or the IR if the finding has no place in one."""
    place = finding.position or finding.diagnostic
    region = {"startLine": max(place.line, 1), "startColumn": max(place.column, 1)}
    lines = [finding.diagnostic.message, *finding.diagnostic.notes]
    text = "\n".join(lines + [f"fix: {finding.fix}"] * bool(finding.fix))
    location = {
        "physicalLocation": {"artifactLocation": {"uri": _uri(path)}, "region": region},
        "logicalLocations": [{"name": finding.function, "kind": "function"}],
    }
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": _plain(text)},
        "locations": [location],
        "partialFingerprints": {"tritonir/v1": fingerprint},
        "properties": {"witness": finding.witness},
    }


def sarif_log(
    tool: str,
    rules: Mapping[str, str],
    results: Iterable[Mapping[str, Any]],
    notices: Iterable[str],
) -> dict[str, Any]:
    """`rules` has the explanation of each. `notices` are about the run, and not the code."""
    described = [
        {
            "id": name,
            "shortDescription": {"text": text.split(". ")[0]},
            "fullDescription": {"text": text},
        }
        for name, text in rules.items()
    ]
    said = [{"level": "note", "message": {"text": _plain(text)}} for text in notices]
    run = {
        "tool": {"driver": {"name": tool, "version": __version__, "rules": described}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": said}],
        "results": list(results),
    }
    return {"version": "2.1.0", "runs": [run]}


def _plain(text: str) -> str:
    """In a message, square brackets would start a link."""
    return text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")


def _uri(path: str) -> str:
    """Relative where it can be, since a review shows the files of a repository."""
    whole = Path(os.path.abspath(path))
    if not whole.is_relative_to(Path.cwd()):
        return whole.as_uri()
    return quote(os.fsencode(whole.relative_to(Path.cwd()).as_posix()))
