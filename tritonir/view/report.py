"""Everything that the viewer says about a module: layouts, accesses and conversions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import prod
from typing import Any

from tritonir import syntax
from tritonir.analysis.performance.bank_conflicts import BufferAccess, shared_accesses
from tritonir.analysis.performance.coalescing import GlobalAccess, global_accesses
from tritonir.analysis.performance.conversions import LayoutConversion, layout_conversions
from tritonir.diagnostics import TritonIRError
from tritonir.diagnostics.python_sources import PythonSources
from tritonir.ir import Attribute, DialectAttr, MemDescType, Module, Operation, Type, bit_width
from tritonir.layouts import LayoutError, SharedAccess, layout_of
from tritonir.layouts.linear import Shape
from tritonir.layouts.registry import laid_out_shape, moved_bits
from tritonir.syntax.text.source import FileSource
from tritonir.targets import Target, target_of
from tritonir.transforms.framework.base import Remark
from tritonir.transforms.framework.manager import run_passes
from tritonir.view.subject import Subject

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
        remarks = self._buffer_op_remarks()
        return {
            "format_version": FORMAT_VERSION,
            "file": self.module.filename,
            "target": self.target and self.target.name,
            "layouts": list(map(_entry_record, self.entries)),
            "shared_accesses": list(map(self._shared_record, self.shared)),
            "global_accesses": [self._global_record(access, remarks) for access in self.global_],
            "conversions": list(map(self._conversion_record, self.conversions)),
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

    def _place(self, op: Operation) -> Record:
        position = op.loc.position if op.loc else None
        code = self._python.line(position) if position else ""
        return {
            "op": op.name,
            "line": op.line,
            "text": self.text_of(op),
            "source": position and position._asdict(),
            "source_text": code.strip()[:_LONGEST_LINE] or None,
        }

    def _shared_record(self, use: BufferAccess) -> Record:
        return {
            **self._place(use.op),
            "shape": use.buffer.type.shape,
            "element": str(use.buffer.type.scalar),
            "buffer": self._label(use.buffer.type),
            "registers": use.tensor and self._label(use.tensor.type),
            **(access_record(use.access) if use.access else {"note": use.note}),
        }

    def _global_record(self, access: GlobalAccess, remarks: dict[object, Remark]) -> Record:
        op = access.op
        tensor = next(
            (v.type for v in op.operands if v.type.shape and not isinstance(v.type, MemDescType)),
            None,
        )
        remark = remarks.get((op.line, op.column))
        figures = {name: value for name, value in access._asdict().items() if name != "op"}
        return {
            **self._place(op),
            "shape": tensor.shape if tensor else (),
            "registers": tensor and self._label(tensor),
            "vector_bits": access.vector_bits,
            **figures,
            "buffer_op": remark
            and {"status": remark.status, "message": remark.diagnostic.message, "fix": remark.fix},
        }

    def _conversion_record(self, conversion: LayoutConversion) -> Record:
        op, cost, bits = conversion
        source, result = op.operands[0].type, op.result.type
        names = {"from": self._label(source), "to": self._label(result)}
        figures = {"cost": cost and cost.value, "least_vector_bits": bits}
        return {**self._place(op), "shape": result.shape, **names, **figures}

    def _buffer_op_remarks(self) -> dict[object, Remark]:
        """What --buffer-ops says of each access, by its place in the file. It runs on a copy."""
        if not self.global_ or not self.target or self.target.backend != "hip":
            return {}
        module = self.module
        try:
            copy = syntax.parse(str(module), filename=module.filename, version=module.version)
            # An edited module prints with other line numbers than its ops carry.
            for original, twin in zip(module.walk(), copy.walk(), strict=True):
                twin.line, twin.column = original.line, original.column
            remarks = run_passes(copy, "buffer-ops").remarks
        except TritonIRError:
            return {}
        return {(r.diagnostic.line, r.diagnostic.column): r for r in remarks if r.status != "note"}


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
