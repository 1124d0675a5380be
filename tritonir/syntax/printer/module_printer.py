"""Writes a module: untouched ops as they were read, and all others from the table."""

from __future__ import annotations

from collections.abc import Sequence

from tritonir.ir import Block, Module, Operation, Region
from tritonir.syntax.formats.writer import OpWriter, WriteState
from tritonir.syntax.printer.comments import Bequests, comments_in, without_comments
from tritonir.syntax.printer.op_printer import write_op
from tritonir.syntax.text.names import results_text
from tritonir.syntax.text.source import (
    WARP_SPECIALIZE,
    BlockSource,
    FileSource,
    Gap,
    OpSource,
    RegionStyle,
    printed_parts,
    region_shape,
)

_INDENT = "  "


def format_module(module: Module, *, generic: bool = False, as_read: bool = True) -> str:
    """The module's text. `str(module)` is this with the defaults.

    Without `as_read`, or in `generic` form, every op is written anew and comments are left out.
    Opaque ops can only be written as they were read: see `has_generic_form`.
    """
    return Printer(module, generic=generic, as_read=as_read and not generic).print_module()


def has_generic_form(op: Operation) -> bool:
    """False for an opaque op that was read in its own syntax, whose types are not known."""
    return op.source is None or op.source.template.opaque_terms is None


class PrintableSource(FileSource):
    """What a module that was read holds, so that `str()` of it and of its ops can print them."""

    def print_module(self, module: Module) -> str:
        return format_module(module)

    def print_op(self, module: Module, op: Operation) -> str:
        return Printer(module, generic=False, as_read=False).print_alone(op)


class Printer(WriteState):
    def __init__(self, module: Module, *, generic: bool, as_read: bool) -> None:
        super().__init__(module)
        self._generic = generic
        self._as_read = as_read
        self._migrated = module.is_version_set
        self._depth = 0
        # Places in `out` that must start a new line, because a comment precedes them.
        self._after_comments: list[int] = []
        self._bequests = Bequests()
        if as_read and self._file.commented_blocks:
            self._bequests.settle(module, self._file)

    def print_module(self) -> str:
        gaps, body = self._file.gaps, self.module.body
        self._print_header()
        printed = 0
        for op in body:
            wanted = self._file.gap_before.get(op.source, 0) + 1
            for gap in gaps[printed:wanted]:
                self._print_gap(gap)
            printed = max(printed, wanted)
            self._print_left_behind(body.source)
            self._print_op(op)
            self._print_left_behind(op.source)
        for gap in gaps[printed:]:
            self._print_gap(gap)
        return self._joined() or "\n"

    def print_alone(self, op: Operation) -> str:
        for alias in self._file.aliases:
            self.terms.define(alias.name, alias.value)
        self._print_op(op)
        return self._joined()

    def _print_header(self) -> None:
        for line in "\n".join(self.module.header).splitlines():
            comment = line if line.startswith("//") else f"// {line}".rstrip()
            if f"\n{comment}\n" not in f"\n{self._file.text[:4096]}" or not self._as_read:
                self.out.append(f"{comment}\n")

    def _print_gap(self, gap: Gap) -> None:
        for item in gap:
            if isinstance(item, str):
                self.out.append(item if self._as_read else without_comments(item))
                continue
            text = item.text if self._as_read else None
            self.out.append(text or f"{item.name} = {self.terms.written_out(item.value)}")
            self.terms.define(item.name, item.value)
        if gap and "//" in self.out[-1].rpartition("\n")[2]:
            self._after_comments.append(len(self.out))

    def _joined(self) -> str:
        out = self.out
        for index in self._after_comments:
            while index < len(out) and not out[index]:
                index += 1
            if index < len(out) and not out[index].startswith(("\n", "\r")):
                out[index] = "\n" + out[index]
        return "".join(out)

    def _print_op(self, op: Operation) -> None:
        out, names, source = self.out, self.names, op.source
        own = source is not None and self._as_read
        around = source if own else self._bequests.inherited.get(op)
        if around and around.depth == self._depth and around.lead:
            out.append(around.lead)
        else:
            self._print_lead(op, around)
        verbatim = source is not None and self._text_fits(op, source)
        if own and not verbatim:
            self._print_inner_comments(source)
        results = op.results
        if results:
            if len(results) == 1:
                header = f"%{names[results[0]]} = "
            else:
                header = results_text([names[result] for result in results])
            out.append(self._respelled_header(op, header) if own and source.spellings else header)
        if not verbatim:
            write_op(OpWriter(self, op), generic=self._generic)
        elif op.regions or op.successors or source.spellings:
            self._fill_template(op, source)
        else:
            out.append(source.template.segments[0].format(*[names[v] for v in op.operands]))
        if verbatim and op.loc is source.loc:
            out.append(source.loc_text)
        else:
            out.append(self.terms.location(op.loc))
        if around and around.trail:
            self._print_comment(around.trail)

    def _text_fits(self, op: Operation, source: OpSource) -> bool:
        template = source.template
        if template.opaque_terms is not None:
            _check_opaque(op, source, self._file)
            return True
        if op.changed or not self._as_read or template.file is not self._file:
            return False
        if not template.describes(op):
            return False
        if self._migrated and self.version not in template.versions:
            return False
        if op.name == WARP_SPECIALIZE:
            # Its text shows parts of the op inside it, in generic form by version.
            holder = op.regions[1].entry.terminator
            if holder.changed or (self._migrated and template.segments[0][0] == '"'):
                return False
        return not op.regions or template.shape == region_shape(op)

    def _respelled_header(self, op: Operation, header: str) -> str:
        usual, written = op.source.spellings.get(-1, (None, ""))
        # Results that the file left unnamed stay so while nothing uses them.
        if header == usual or (usual and not written and not any(r.is_used for r in op.results)):
            return str(written)
        return header

    def _fill_template(self, op: Operation, source: OpSource) -> None:
        template = source.template
        operands, regions = printed_parts(op)
        fields = [self.names[value] for value in operands]
        for field, (usual, written) in (source.spellings or {}).items():
            if field >= 0 and fields[field] == usual:
                fields[field] = written
        fields += map(self.label, op.successors)
        for index, style in template.regions:
            if style.names_arguments:
                fields += (self.names[value] for value in regions[index].entry.arguments)
        for segment, (index, style) in zip(template.segments, template.regions, strict=False):
            self.out.append(segment.format(*fields))
            self.print_region(regions[index], style)
        self.out.append(template.segments[-1].format(*fields))

    def print_region(self, region: Region, style: RegionStyle) -> None:
        outer = self.indent
        self.out.append("{")
        self._depth += 1
        source = None
        for block in region.blocks:
            source = block.source if self._as_read else None
            self._print_label(block, source, style)
            kept = source is not None and source.depth == self._depth and source.indent is not None
            self.indent = source.indent if source and kept else outer + _INDENT
            self._print_ops(block, source, style)
            self.indent = outer
        self._depth -= 1
        if source and (source.depth == self._depth + 1 or "//" in source.closing):
            self.out += source.closing, "}"
        else:
            self.out += f"\n{outer}", "}"

    def _print_label(self, block: Block, source: BlockSource | None, style: RegionStyle) -> None:
        is_entry = block.region is not None and block is block.region.blocks[0]
        if is_entry and style.names_arguments:
            wanted = bool(source and source.label and not block.arguments)
        else:
            wanted = bool(not is_entry or block.arguments or not block.first)
            wanted = wanted or bool(source and source.label)
        if wanted:
            if source and source.label and (source.depth == self._depth or "//" in source.lead):
                self.out.append(source.lead)
            else:
                self.out.append(f"\n{self.indent}")
            self.out.append(self._label_text(block, source))
        if source and source.trail:
            self._print_comment(source.trail)

    def _label_text(self, block: Block, source: BlockSource | None) -> str:
        if source and source.label and source.file is self._file and not block.changed:
            return source.label.format(self.label(block), *map(self.names.get, block.arguments))
        arguments = f"({self.arguments_text(block.arguments)})" if block.arguments else ""
        return f"^{self.label(block)}{arguments}:"

    def _print_ops(self, block: Block, source: BlockSource | None, style: RegionStyle) -> None:
        last = block.last
        implied = last if last and style.implies_yield and self._is_implied(last) else None
        self._print_left_behind(source)
        op = block.first
        while op is not None and op is not implied:
            self._print_op(op)
            if self._bequests.left_behind:
                self._print_left_behind(op.source)
            op = op.next

    def _print_left_behind(self, place: OpSource | BlockSource | None) -> None:
        if place:
            self._print_comments(self._bequests.left_behind.pop(place, ()))

    def _is_implied(self, last: Operation) -> bool:
        is_bare = last.name == "scf.yield" and not last.operands and not last.attributes
        if not is_bare or last.source is None or not self._as_read:
            return is_bare
        return last.changed and not last.source.has_comment

    def _print_lead(self, op: Operation, source: OpSource | None) -> None:
        """The way to a new op, or to one that has moved to another depth."""
        if source and "//" in source.lead:
            self._print_comments(comments_in(source.lead))
        follows_new_op = op.previous is not None and op.previous.source is None
        in_place = source and source.op is op and source.depth == self._depth and not follows_new_op
        if any(self.out) and not in_place:
            self.out.append(f"\n{self.indent}")

    def _print_inner_comments(self, source: OpSource) -> None:
        """Comments within the text of an op that is written anew go above it."""
        for segment in source.template.segments:
            if "//" in segment:
                for comment in comments_in(segment.replace("{{", "{").replace("}}", "}")):
                    self.out.append(f"{comment}\n{self.indent}")

    def _print_comments(self, comments: Sequence[str]) -> None:
        for comment in comments:
            self._print_comment(f"\n{self.indent}{comment}" if any(self.out) else comment)

    def _print_comment(self, text: str) -> None:
        self.out.append(text)
        self._after_comments.append(len(self.out))


def _check_opaque(op: Operation, source: OpSource, file: FileSource) -> None:
    template = source.template
    if template.file is not file:
        raise op.error(f"cannot move the opaque op '{op.name}' to another module")
    same_counts = (len(op.operands), len(op.results), region_shape(op)) == (
        len(template.operand_types),
        len(template.result_types),
        template.shape,
    )
    if op.attributes or not same_counts:
        raise op.error(
            f"cannot write the opaque op '{op.name}' after such an edit",
            "only its operands can be replaced, and the ops inside it edited",
        )
