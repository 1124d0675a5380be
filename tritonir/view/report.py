"""Everything that the viewer says about a module: what is slow, its layouts and its accesses."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import Any

from tritonir.analysis.performance.bank_conflicts import BufferAccess, shared_accesses
from tritonir.analysis.performance.coalescing import GlobalAccess, global_accesses
from tritonir.analysis.performance.conversions import LayoutConversion, layout_conversions
from tritonir.analysis.performance.exchanges import Exchange, exchanges
from tritonir.analysis.performance.tile_copies import TileCopy, tile_copies
from tritonir.checks.wording import user_calls, user_position
from tritonir.diagnostics.findings import SourcePosition
from tritonir.diagnostics.python_sources import PythonSources
from tritonir.ir import Attribute, DialectAttr, MemDescType, Module, Operation, Type, bit_width
from tritonir.layouts import Conversion, LayoutError, SharedAccess, layout_of
from tritonir.layouts.linear import Shape
from tritonir.layouts.registry import laid_out_shape, moved_bits
from tritonir.syntax.text.source import FileSource
from tritonir.targets import Target, target_of
from tritonir.view.ranking import Ranking
from tritonir.view.remedies import Remedy, remedies
from tritonir.view.subject import Subject
from tritonir.view.verdicts import buffer_op_verdicts

FORMAT_VERSION = 1
Record = dict[str, Any]

_LONGEST_LINE = 400


@dataclass(eq=False)
class Entry:
    """One layout on one shape. Where `subject` is None, `error` says why."""

    name: str
    attribute: Attribute
    shape: Shape
    subject: Subject | None
    error: str | None
    ops: dict[Operation, None] = field(default_factory=dict)


class ModuleReport:
    """Without a target there are no banks, and so no shared accesses."""

    def __init__(self, module: Module, target: Target | None = None) -> None:
        self.module = module
        self.target = target or target_of(module)
        aliases = module.source.aliases if isinstance(module.source, FileSource) else []
        self._names: dict[object, str] = {alias.value: alias.name for alias in reversed(aliases)}
        self._python = PythonSources()
        self._unnamed: Counter[str] = Counter()
        self._entries: dict[object, Entry] = {}
        self._by_type: dict[Type, Entry] = {}
        for op in module.walk():
            for type_ in _laid_out_types(op):
                self.entry(type_).ops[op] = None
        self.shared = shared_accesses(module, self.target) if self.target else []
        self.global_ = global_accesses(module, self.target)
        self.conversions = layout_conversions(module)
        found = exchanges(module, self.target) if self.target else []
        self.exchanges = {exchange.op: exchange for exchange in found}
        self.reductions = [each for each in found if each.op.name == "tt.reduce"]
        self.copies = list(tile_copies(module))
        self.ranking = Ranking(module, self.target)
        self.verdicts = buffer_op_verdicts(module, self.target, [a.op for a in self.global_])

    @property
    def title(self) -> str:
        kernels = [function.name for function in self.module.functions if function.is_public]
        return kernels[0] if len(kernels) == 1 else os.path.basename(self.module.filename)

    @cached_property
    def remedies(self) -> list[Remedy]:
        return remedies(self.module, self.target, self.shared) if self.target else []

    @property
    def entries(self) -> list[Entry]:
        """By name, and a layout's largest shape first."""
        return sorted(self._entries.values(), key=lambda e: (_sort_key(e.name), -prod(e.shape)))

    def entry(self, type_: Type) -> Entry:
        """Of a type that has an encoding."""
        if type_ not in self._by_type:
            fresh = self._new_entry(type_)
            is_buffer = isinstance(type_, MemDescType)
            key = fresh.attribute, fresh.shape, bit_width(type_) if is_buffer else None
            self._by_type[type_] = self._entries.setdefault(key, fresh)
        return self._by_type[type_]

    def text_of(self, op: Operation) -> str:
        return (self.module.source_line(op.line) or op.name).strip()[:_LONGEST_LINE]

    def to_json(self) -> Record:
        return {
            "format_version": FORMAT_VERSION,
            "file": self.module.filename,
            "target": self.target and self.target.name,
            "findings": [entry.as_record() for entry in self.ranking.entries],
            "remedies": list(map(self._remedy_record, self.remedies)),
            "layouts": list(map(_entry_record, self.entries)),
            "shared_accesses": list(map(self._shared_record, self.shared)),
            "global_accesses": list(map(self._global_record, self.global_)),
            "conversions": list(map(self._conversion_record, self.conversions)),
            "reductions": list(map(self._reduction_record, self.reductions)),
            "tile_copies": list(map(self._copy_record, self.copies)),
        }

    def _new_entry(self, type_: Type) -> Entry:
        attribute = type_.encoding
        assert attribute is not None
        name = self._name(attribute)
        try:
            layout = layout_of(type_)
            assert layout is not None
            shape = laid_out_shape(type_, layout)
            subject = Subject.of(layout, shape, moved_bits(type_))._replace(title=name)
        except LayoutError as error:
            return Entry(name, attribute, type_.shape, None, error.diagnostic.message)
        return Entry(name, attribute, shape, subject.for_target(self.target), None)

    def _name(self, attribute: Attribute) -> str:
        """The file's alias, or else a name made up in the same style."""
        if attribute not in self._names:
            params = attribute.params if isinstance(attribute, DialectAttr) else {}
            kind = str(attribute).partition("<")[0].rpartition(".")[2]
            if isinstance(parent := params.get("parent"), Attribute):
                role = {0: "dot A", 1: "dot B"}.get(params.get("opIdx", -1))
                name = f"{role or 'slice ' + str(params.get('dim'))} of {self._name(parent)}"
            else:
                name = f"{kind}{self._unnamed[kind] or ''}"
                self._unnamed[kind] += 1
            self._names[attribute] = name
        return self._names[attribute]

    def _label(self, type_: Type) -> str | None:
        return self.entry(type_).name if type_.encoding else None

    def place(self, op: Operation) -> Record:
        """`source` is in the user's own Python, and `calls` lead from there out to the kernel."""
        position = user_position(op)
        return {
            "op": op.name,
            "line": op.line,
            "text": self.text_of(op),
            "source": position and position._asdict(),
            "source_text": position and self._code(position),
            "calls": [{**call._asdict(), "text": self._code(call)} for call in user_calls(op)],
            "loops": self.ranking.loops(op),
            "runs": self.ranking.runs(op),
            "lost_cycles": round(self.ranking.cost(op)),
        }

    def _code(self, position: SourcePosition) -> str | None:
        beside = os.path.join(os.path.dirname(self.module.filename), position.file)
        code = self._python.line(position._replace(file=beside)) or self._python.line(position)
        return code.strip()[:_LONGEST_LINE] or None

    def _shared_record(self, use: BufferAccess) -> Record:
        return {
            **self.place(use.op),
            "shape": use.buffer.type.shape,
            "element": str(use.buffer.type.scalar),
            "buffer": self._label(use.buffer.type),
            "registers": use.tensor and self._label(use.tensor.type),
            **(access_record(use.access) if use.access else {"note": use.note}),
        }

    def _global_record(self, access: GlobalAccess) -> Record:
        op = access.op
        tensor = next(
            (v.type for v in op.operands if v.type.shape and not isinstance(v.type, MemDescType)),
            None,
        )
        verdict = self.verdicts.get(op)
        figures = {name: value for name, value in access._asdict().items() if name != "op"}
        return {
            **self.place(op),
            "shape": tensor.shape if tensor else (),
            "registers": tensor and self._label(tensor),
            "vector_bits": access.vector_bits,
            **figures,
            "buffer_op": verdict and verdict._asdict(),
        }

    def _conversion_record(self, conversion: LayoutConversion) -> Record:
        op, cost, bits = conversion
        source, result = op.operands[0].type, op.result.type
        names = {"from": self._label(source), "to": self._label(result)}
        figures = {"cost": cost and cost.value, "least_vector_bits": bits}
        figures |= exchange_record(self.exchanges[op]) if op in self.exchanges else {}
        return {**self.place(op), "shape": result.shape, **names, **figures}

    def _reduction_record(self, exchange: Exchange) -> Record:
        op = exchange.op
        source = op.operands[0].type
        about = {"shape": source.shape, "axis": op.attr("axis"), "registers": self._label(source)}
        return {**self.place(op), **about, **exchange_record(exchange)}

    def _copy_record(self, copy: TileCopy) -> Record:
        sizes = {"bytes": copy.size, "row_bytes": copy.row_bytes}
        cycles = {"cycles": copy.cycles, "ideal_cycles": copy.ideal_cycles}
        return {**self.place(copy.op), "buffer": self._label(copy.buffer.type), **sizes, **cycles}

    def _remedy_record(self, remedy: Remedy) -> Record:
        changes = [
            {"op": op.name, "line": op.line, "before": before.cycles, "after": after.cycles}
            for op, (before, after) in remedy.accesses.items()
        ]
        buffer = {"buffer": self._label(remedy.buffer.type), "line": remedy.allocation.line}
        return {**buffer, "layout": remedy.layout, "cycles": changes, "texts": remedy.texts}


def conversion_way(record: Record) -> str:
    """Triton sends some conversions through memory although they stay within a warp."""
    return Conversion.SHARED.value if record.get("steps") else record["cost"] or "unknown"


def exchange_record(exchange: Exchange) -> Record:
    if exchange.note:
        return {"note": exchange.note}
    return {
        "cycles": exchange.cycles,
        "ideal_cycles": exchange.ideal_cycles,
        "ways": exchange.ways,
        "assumed": any(step.access.assumed for step in exchange.steps),
        "shuffles": exchange.shuffles,
        "barriers": exchange.barriers,
        "steps": [{"step": step.label, **access_record(step.access)} for step in exchange.steps],
    }


def access_record(access: SharedAccess) -> Record:
    return {
        "instruction": access.instruction,
        "is_store": access.is_store,
        "vector_bits": access.vector_bits,
        "instructions": access.instructions,
        "ways": access.ways,
        "cycles": access.cycles,
        "ideal_cycles": access.ideal_cycles,
        "assumed": access.assumed,
        "misaligned": access.misaligned,
        "collisions": [collision._asdict() for collision in access.worst_phase.collisions],
    }


def _entry_record(entry: Entry) -> Record:
    return {
        "name": entry.name,
        "attribute": str(entry.attribute),
        "shape": entry.shape,
        **({"bases": entry.subject.linear.to_json()} if entry.subject else {"error": entry.error}),
        "ops": [{"op": op.name, "line": op.line} for op in entry.ops],
    }


def _sort_key(name: str) -> list[tuple[int, str]]:
    """What derives from a layout follows it, and #blocked10 follows #blocked9."""
    parts = reversed(name.split(" of "))
    return [
        (len(piece) * piece.isdigit(), piece)
        for part in parts
        for piece in re.split(r"(\d*)$", part)
    ]


def _laid_out_types(op: Operation) -> Iterator[Type]:
    return (v.type for v in (*op.operands, *op.defined_values) if v.type.encoding)
