"""Finds comments, and decides where those of an erased or replaced op go."""

from __future__ import annotations

import re

from tritonir.ir import Module, Operation
from tritonir.syntax.text.scanner import STRING
from tritonir.syntax.text.source import BlockSource, FileSource, OpSource


def comments_in(text: str) -> list[str]:
    return [found for found in re.findall(rf"{STRING}|//.*", text) if found[0] == "/"]


def without_comments(text: str) -> str:
    return re.sub(rf"({STRING})|^[ \t]*//.*\n|//.*", r"\1", text, flags=re.MULTILINE)


class Bequests:
    """A new op that was built in an erased op's place, the last if several, gets its comments.

    Those with no such heir stay where they were: after the nearest op before them that is left.
    """

    def __init__(self) -> None:
        self.inherited: dict[Operation, OpSource] = {}
        self.left_behind: dict[OpSource | BlockSource, list[str]] = {}

    def settle(self, module: Module, file: FileSource) -> None:
        ops = module.walk()
        live = {op.source for op in ops}
        heirs = {(op.line, op.column): op for op in ops if op.source is None}
        for block in file.commented_blocks:
            place: OpSource | BlockSource = block
            for source in block.ops:
                if source in live:
                    place = source
                elif not source.has_comment:
                    continue
                elif heir := heirs.get((source.op.line, source.op.column)):
                    self.inherited[heir] = source
                else:
                    comments = comments_in(f"{source.lead}\n{source.trail}")
                    self.left_behind.setdefault(place, []).extend(comments)
