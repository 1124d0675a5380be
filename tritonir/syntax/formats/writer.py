"""What a format writes with: the state of the output so far, and helpers for one op."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence

from tritonir import dialects
from tritonir.dialects.groups import operand_groups, result_groups
from tritonir.ir import (
    UNKNOWN,
    Attribute,
    Block,
    DictAttr,
    Module,
    Operation,
    Region,
    Value,
)
from tritonir.syntax.formats import op_attributes
from tritonir.syntax.text.names import name_blocks, name_values
from tritonir.syntax.text.source import FileSource, RegionStyle
from tritonir.syntax.text.term_writer import Terms


class WriteState(ABC):
    """The output so far and its names, which writing any op needs. The printer adds regions."""

    def __init__(self, module: Module) -> None:
        assert isinstance(module.source, FileSource) and module.body.region
        self.module = module
        self.version = module.version
        self.out: list[str] = []
        self.names = name_values(module.body.region)
        self.terms = Terms(module.source.locations)
        self.indent = ""
        self._file = module.source
        self._labels: dict[Block, str] = {}

    @abstractmethod
    def print_region(self, region: Region, style: RegionStyle) -> None: ...

    def label(self, block: Block) -> str:
        if block not in self._labels and block.region:
            self._labels.update(name_blocks(block.region))
        return self._labels.get(block, "<<undefined block>>")

    def arguments_text(self, arguments: Sequence[Value]) -> str:
        text, location = self.terms.text, self.terms.location
        return ", ".join(f"%{self.names[a]}: {text(a.type)}{location(a.loc)}" for a in arguments)


class OpWriter:
    """What the elements of a format write with."""

    def __init__(self, printer: WriteState, op: Operation) -> None:
        self.op = op
        self.version = printer.version
        self.spec = spec = dialects.lookup(op.name)
        self.attributes = (
            op_attributes.to_text(spec, op.attributes, self.version) if spec else op.attributes
        )
        self.text = printer.out.append
        self.term = printer.terms.text
        self.location = printer.terms.location
        self.arguments = printer.arguments_text
        self._printer = printer
        self._groups = operand_groups(op) | ((spec and result_groups(spec, op.results)) or {})
        self.spelled: Iterable[str] = ()

    def group(self, name: str) -> list[Value]:
        return self._groups.get(name, [])

    def attribute(self, name: str) -> Attribute:
        if name not in self.attributes:
            raise self.op.error(f"'{self.op.name}' needs the attribute '{name}'")
        return self.attributes[name]

    def properties_as_read(self) -> Iterable[str]:
        return self.op.source.template.properties if self.op.source else ()

    def name(self, value: Value) -> str:
        return f"%{self._printer.names[value]}"

    def values(self, values: Sequence[Value]) -> None:
        self.text(", ".join(map(self.name, values)))

    def types_of(self, values: Sequence[Value]) -> str:
        if any(value.type is UNKNOWN for value in values):
            raise self.op.error(
                f"cannot write '{self.op.name}': an opaque op hides a type it needs"
            )
        return ", ".join(self.term(value.type) for value in values)

    def signature(self, operands: Sequence[Value]) -> None:
        results = self.types_of(self.op.results)
        if len(self.op.results) != 1 or results[0] == "(":
            results = f"({results})"
        self.text(f"({self.types_of(operands)}) -> {results}")

    def dictionary(self, attributes: Mapping[str, Attribute]) -> str:
        written = {op_attributes.written_name(n, self.version): a for n, a in attributes.items()}
        return self.term(DictAttr(tuple(sorted(written.items()))))

    def other_attributes(self) -> str:
        """Those that the format does not spell, in braces, or nothing."""
        own = self.spec.attributes if self.spec else {}
        others = {
            name: op_attributes.in_dictionary(own.get(name), attribute, self.version)
            for name, attribute in self.attributes.items()
            if name not in self.spelled
        }
        return self.dictionary(others) if others else ""

    def successor(self, index: int) -> None:
        self.text(f"^{self._printer.label(self.op.successors[index])}")

    def region(self, region: Region, style: RegionStyle, before: str = " ") -> None:
        self.text(before)
        self._printer.print_region(region, style)

    def new_line(self) -> str:
        return f"\n{self._printer.indent}"
