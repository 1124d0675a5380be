"""Writes a new or changed op from its table row, as the module's Triton spells it."""

from __future__ import annotations

from tritonir import dialects
from tritonir.dialects.groups import result_groups
from tritonir.dialects.table import version_text
from tritonir.ir import Operation, Version
from tritonir.syntax.formats import op_attributes
from tritonir.syntax.formats.compiler import format_in
from tritonir.syntax.formats.generic import operands_in, write_generic
from tritonir.syntax.formats.writer import OpWriter


def write_op(out: OpWriter, *, generic: bool) -> None:
    op, spec, version = out.op, out.spec, out.version
    if problem := why_unwritable(op, version):
        raise op.error(problem)
    custom = format_in(spec, version) if spec and not generic else None
    if spec is None or custom is None or _would_run_on(op, version):
        write_generic(out)
        return
    out.spelled = custom.attributes
    out.text("module" if spec.name == "builtin.module" else spec.name_in(version))
    for element in custom.elements:
        element.write(out)


def _would_run_on(op: Operation, version: Version) -> bool:
    """Whether Triton would take the next op's result for an operand of this one."""
    is_bare = not (op.operands or op.attributes or op.loc)
    return is_bare and op.name == "ttg.async_commit_group" and version <= (3, 4)


def why_unwritable(op: Operation, version: Version) -> str | None:
    """What that Triton lacks of the op: the op itself, an operand or an attribute."""
    spec = dialects.lookup(op.name)
    if spec is None:
        return None
    triton = f"Triton {version_text(version)}"
    if version not in spec.versions:
        return f"{triton} has no '{op.name}'"
    arities = {group.name: group.arity for group in operands_in(spec, version)}
    for name in (*op.operand_names, *arities):
        if name not in arities:
            return f"'{op.name}' has no operand '{name}' in {triton}"
        if not arities[name] and name not in op.operand_names:
            return f"'{op.name}' needs the operand '{name}' in {triton}"
    for name, values in (result_groups(spec, op.results) or {}).items():
        group = spec.groups[name]
        if values and version not in group.versions:
            return f"'{op.name}' has no result '{name}' in {triton}"
        if not values and not group.arity and version in group.versions:
            return f"'{op.name}' needs the result '{name}' in {triton}"
    if "cachePolicy" in op.attributes and op.attributes.keys() & {"cache", "evict"}:
        return f"'{op.name}' cannot have 'cache' or 'evict' beside a 'cachePolicy'"
    for name, attribute in op.attributes.items():
        own = spec.attributes.get(name)
        if own and version not in own.versions and not op_attributes.is_default(own, attribute):
            return f"'{op.name}' has no attribute '{name}' in {triton}"
    return None
