"""The parser's fast path, for an op that is written like one read earlier.

Most lines repeat an earlier one with other values, and often other shapes and layouts. Such a line
copies what was learnt then. Wherever `op_parser` might decide or report otherwise, this gives up
without reading anything.
"""

from __future__ import annotations

from tritonir.ir import Block, Location, Operation
from tritonir.syntax.formats.draft import Draft, ReadState
from tritonir.syntax.reader.outlines import MAX_LINE, Outlines
from tritonir.syntax.text.scanner import NAME, VALUE, pattern
from tritonir.syntax.text.source import OpSource, Template, escape

_LINE = pattern(rf"(\n *)(?:%({NAME}) = )?([a-z].*)")
# Without a location, an op has ended with its line only if the next line starts something else.
_SOMETHING_ELSE = pattern(rf"\n *(?:%{NAME}(?::\d+)? =|[}}^]|[a-z]+\.[a-z])")
_HOLE = "\n"


class Repeats:
    def __init__(self, parser: ReadState) -> None:
        self._parser = parser
        self._outlines = Outlines(parser.scanner)
        # By an op's text without its values: its template, and each operand's place in the text.
        self._known: dict[str, tuple[Template, list[int]]] = {}
        self._locations: dict[str, Location] = {}

    def remember(self, draft: Draft, end: int, template: Template) -> None:
        text = self._parser.scanner.text[draft.start : end]
        if "\n" in text or text[0] == '"' or len(text) > MAX_LINE or len(draft.result_types) > 1:
            return
        pieces = VALUE.split(text)
        starts = [mention.start() for _, mention, _ in draft.operands]
        # Otherwise a string has a `%` in it, or a layout is spelled in two ways.
        if len(pieces) == 2 * len(starts) + 1 and template.operand_types == [
            type_ for _, _, type_ in draft.operands
        ]:
            ranks = {start: 2 * rank + 1 for rank, start in enumerate(sorted(starts))}
            bare, places = _HOLE.join(pieces[::2]), [ranks[start] for start in starts]
            self._known[bare] = template, places
            self._outlines.learn(bare, draft, template, places)

    def read(self, block: Block) -> None:
        """Add ops to the block for as long as their lines are repeats."""
        parser = self._parser
        s, scope = parser.scanner, parser.scope
        if scope.pending:
            return
        text, values, depth = s.text, scope.values, parser.depth
        first = position = s.end
        line = parser.line_at(position)
        while match := _LINE.match(text, position):
            lead, result, body = match.groups()
            end = match.end()
            head, separator, tail = body.rpartition(" loc(")
            if separator:
                loc = self._locations.get(tail) or self._new_location(tail, end)
                if loc is None:
                    break
            elif _SOMETHING_ELSE.match(text, end):
                head, loc = body, None
            else:
                break
            pieces = VALUE.split(head)
            bare = _HOLE.join(pieces[::2])
            found = self._known.get(bare) or self._from_outline(bare, position)
            if found is None:
                break
            template, places = found
            operands, types = [], []
            for place in places:
                if operand := values.get(pieces[place]):
                    operands.append(operand)
                    types.append(operand.type)
            if types != template.operand_types:
                break
            if bool(result) != bool(template.result_types):
                break
            if result and (result in values or result + "#0" in values):
                break
            op = Operation(
                template.name,
                operands,
                template.operand_names,
                template.result_types,
                template.attributes,
                loc=loc,
            )
            if result:
                value = values[result] = op.results[0]
                value.name = result
                scope.defined.append(result)
            line += 1
            op.line, op.column = line, end - len(body) - position
            op.source = OpSource(op, template, lead, depth, body[len(head) :])
            block.append(op)
            position = end
        if position != first:
            s.advance(position)

    def _from_outline(self, bare: str, offset: int) -> tuple[Template, list[int]] | None:
        found = self._outlines.find(bare, offset) if len(bare) <= MAX_LINE else None
        if found is None:
            return None
        outline, types = found
        count = len(outline.places)
        parser = self._parser
        template = Template(
            parser.file,
            outline.name,
            outline.operand_names,
            types[:count],
            types[count:],
            outline.attributes_for(types[count:]),
            [escape(bare).replace("%", "%%").replace(_HOLE, "%%{%d}") % outline.fields],
            parser.evidence.add_op(*outline.versions),
        )
        template.outline = outline
        parser.evidence.add_types(template)
        known = self._known[bare] = template, outline.places
        return known

    def _new_location(self, tail: str, end: int) -> Location | None:
        location = self._parser.locations.usual(end - len(tail) - len("loc("), end)
        if location:
            self._locations[tail] = location
        return location
