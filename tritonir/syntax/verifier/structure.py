"""Checks that a module is valid: dominance, types, terminators and symbols."""

from __future__ import annotations

from tritonir import dialects
from tritonir.dialects.checks import mismatch, types_of
from tritonir.dialects.table import OpSpec
from tritonir.ir import Block, Module, Operation, Region, Value
from tritonir.ir.dominance import dominator_tree
from tritonir.syntax.text.source import Template
from tritonir.syntax.verifier.op_checks import problem_with


def verify(module: Module) -> None:
    """Raise `TritonIRError`, pointing at the op, for the first fault found."""
    assert module.body.region
    _Verifier().visit_unordered(module.body.region)


class _Verifier:
    def __init__(self) -> None:
        self._visible: set[Value] = set()
        self._calls: list[Operation] = []

    def visit_unordered(self, region: Region) -> None:
        """A module's body: it needs no terminator, may use values before them, and has symbols."""
        outer_calls, self._calls = self._calls, []
        ops = [op for block in region.blocks for op in block]
        self._visible.update(result for op in ops for result in op.results)
        for block in region.blocks:
            self._visit_block(block, [])
        _check_symbols(ops, self._calls)
        self._calls = outer_calls

    def _visit_region(self, region: Region, *, ends: bool) -> None:
        for block in region.blocks:
            _check_ending(block, region, ends=ends)
        defined: list[Value] = []
        if len(region.blocks) == 1:
            self._visit_block(region.entry, defined)
        elif region.blocks:
            self._visit_blocks(region, defined)
        self._visible.difference_update(defined)

    def _visit_blocks(self, region: Region, defined: list[Value]) -> None:
        tree = dominator_tree(region)
        pending = [(region.entry, 0)]
        while pending:
            block, inherited = pending.pop()
            self._visible.difference_update(defined[inherited:])
            del defined[inherited:]
            self._visit_block(block, defined)
            pending += [(child, len(defined)) for child in reversed(tree[block])]
        # Everything dominates a block that is never reached.
        if unreached := [block for block in region.blocks if block not in tree]:
            for block in region.blocks:
                defined += [*block.arguments, *(value for op in block for value in op.results)]
            self._visible.update(defined)
            for block in unreached:
                self._visit_block(block, defined)

    def _visit_block(self, block: Block, defined: list[Value]) -> None:
        visible = self._visible
        visible.update(block.arguments)
        defined += block.arguments
        op = block.first
        while op:
            if not visible.issuperset(op.operands):
                raise _not_dominated(op, visible)
            # Ops that were written alike are checked once, for as long as they stay untouched.
            if op.changed or op.source is None:
                self._check_op(op)
            elif not op.source.template.verified:
                self._check_untouched(op, op.source.template)
            visible.update(op.results)
            defined += op.results
            op = op.next

    def _check_untouched(self, op: Operation, template: Template) -> None:
        spec, outline = dialects.lookup(op.name), template.outline
        if not (spec and outline and outline.verified):
            self._check_op(op)
        elif spec.check and (problem := spec.check(op)):
            raise op.error(f"'{op.name}' {problem}")
        # The others depend on where they stand, or on what is inside them.
        if spec and not (spec.terminator or op.regions or op.name == "tt.call"):
            template.verified = True
            if outline:
                outline.verified = True

    def _check_op(self, op: Operation) -> None:
        spec = dialects.lookup(op.name)
        if spec and (problem := _misplaced(op, spec) or problem_with(op, spec)):
            raise op.error(f"'{op.name}' {problem}")
        if op.name == "tt.call":
            self._calls.append(op)
        elif op.regions:
            self._visit_regions(op, spec)
        elif op.successors and op.next:
            raise op.error(f"'{op.name}' branches, so it must be the last op of its block")

    def _visit_regions(self, op: Operation, spec: OpSpec | None) -> None:
        outer = self._visible
        if spec and spec.isolated:
            self._visible = set()
        for region in op.regions:
            if op.name == "builtin.module":
                self.visit_unordered(region)
            else:
                self._visit_region(region, ends=spec is not None)
        self._visible = outer


def _misplaced(op: Operation, spec: OpSpec) -> str | None:
    if spec.terminator and op.next:
        return "must be the last op of its block"
    parent = op.parent if spec.parents else None
    if spec.parents and (parent.name if parent else "builtin.module") not in spec.parents:
        is_opaque = parent is not None and dialects.lookup(parent.name) is None
        if not (is_opaque and op.name == "scf.yield"):
            return f"must be directly inside {' or '.join(map(repr, spec.parents))}"
    return None


def _check_ending(block: Block, region: Region, *, ends: bool) -> None:
    last, parent = block.last, region.op
    assert parent
    spec = dialects.lookup(last.name) if last else None
    if ends and (last is None or (spec and not spec.terminator)):
        raise (last or parent).error(f"a block of '{parent.name}' must end in a terminator")
    for successor in last.successors if last else ():
        if last and (successor.region is not region or successor is region.entry):
            raise last.error(f"'{last.name}' branches to an entry block or out of its region")


def _not_dominated(op: Operation, visible: set[Value]) -> Exception:
    value = next(operand for operand in op.operands if operand not in visible)
    name = f"%{value.name}" if value.name else f"operand {op.operands.index(value)}"
    definition = value.op or (value.block.parent if value.block else None)
    if definition is None or definition.module is not op.module:
        return op.error(f"'{op.name}' uses {name}, whose definition is not in the module")
    notes = [f"it is defined on line {definition.line}"] if definition.line else []
    return op.error(f"'{op.name}' uses {name}, whose definition does not dominate it", *notes)


def _check_symbols(ops: list[Operation], calls: list[Operation]) -> None:
    functions: dict[str, Operation] = {}
    for op in ops:
        if op.name == "tt.func" and functions.setdefault(op.attr("sym_name"), op) is not op:
            raise op.error(f"redefinition of @{op.attr('sym_name')}")
    for call in calls:
        callee = functions.get(call.attr("callee"))
        if callee is None:
            raise call.error(f"'tt.call' calls @{call.attr('callee')}, which is not defined")
        signature = callee.attr("function_type")
        problem = mismatch("operands", types_of(call.operands), list(signature.inputs))
        if problem := problem or mismatch(
            "results", types_of(call.results), list(signature.results)
        ):
            raise call.error(f"'tt.call' {problem}")
