"""Ops and attributes that a version added, removed, or gave another meaning."""

from __future__ import annotations

from tritonir import dialects
from tritonir.ir import Attribute, Block, Operation, StringAttr, bf16, f16, f32
from tritonir.rewrite import Builder, replace
from tritonir.syntax.printer.op_printer import why_unwritable
from tritonir.transforms.migrate import nvidia, upcasts  # noqa: F401 (they register rules)
from tritonir.transforms.migrate.shapes import layout_name
from tritonir.transforms.migrate.step import RULES, Step, rule

# Attributes that change only speed. Any other that the target lacks stops the migration.
_HINTS = frozenset(
    {"cache", "evict", "contiguity", "force_warp_shuffle", "warpGroupLocal", "no_inline"}
)
# Functions that Triton's AMD back end supplies itself: since when, and the math library's name.
_STAND_INS = {"__triton_hip_rint": ((3, 7), "rint"), "__triton_hip_fast_tanhf": ((3, 6), "tanh")}


def migrate_ops(step: Step) -> None:
    for op in step.module.walk(*RULES):
        RULES[op.name](step, op)
    for op in step.module.walk():
        spec = dialects.lookup(op.name)
        if spec is None:
            _keep_opaque(step, op)
            continue
        if op.attributes:
            _migrate_attributes(step, op, spec)
        if problem := why_unwritable(op, step.target):
            raise step.refusal(op, "", problem)


def _keep_opaque(step: Step, op: Operation) -> None:
    if step.source != step.target:
        step.note(op, f"kept '{op.name}' as written, unchecked: tritonir does not know this op")


def _migrate_attributes(step: Step, op: Operation, spec: dialects.OpSpec) -> None:
    kept: dict[str, Attribute] = {}
    for name, item in op.attributes.items():
        own = spec.attributes.get(name)
        is_lacking = own is not None and step.target not in own.versions
        if (is_lacking and name in _HINTS) or (name == "OpIdx" and step.target >= (3, 5)):
            step.note(op, f"dropped the hint '{name}'")
        else:
            kept[_respelled(step, name)] = item
    op.set_attributes(kept)


def _respelled(step: Step, name: str) -> str:
    """Marks such as `ttg.amdgpu.syncedViaAsyncWait` were renamed along with their dialect."""
    old, new = "ttg.amdgpu.", "ttg.amdg."
    return name.replace(old, new) if step.target >= (3, 6) else name.replace(new, old)


def _swap(op: Operation, name: str, **attributes: str) -> None:
    spec = dialects.lookup(name)
    assert spec is not None
    operands = dict(zip(spec.operand_names, op.operands, strict=True))
    marks = {key: item for key, item in op.attributes.items() if "." in key}
    types = [result.type for result in op.results]
    replace(op, Builder.before(op).op(name, operands, types, {**marks, **attributes}))


@rule("gpu.barrier")
def _gpu_barrier(step: Step, op: Operation) -> None:
    if step.target >= (3, 7) and not op.attributes:
        _swap(op, "ttg.barrier", addrSpace="all")


@rule("ttg.local_barrier", "ttg.barrier")
def _barrier(step: Step, op: Operation) -> None:
    spaces = op.attr("addrSpace", "local")
    if step.target >= (3, 7):
        if op.name == "ttg.local_barrier":
            _swap(op, "ttg.barrier", addrSpace="local")
    elif step.target == (3, 6) and spaces == "local":
        if op.name == "ttg.barrier":
            _swap(op, "ttg.local_barrier")
    else:
        if spaces != "all":
            step.note(op, "widened a barrier to all memory")
        _swap(op, "gpu.barrier")


@rule("tt.approx_divf")
def _approximate_division(step: Step, op: Operation) -> None:
    if step.target < (3, 9):
        step.note(op, "replaced 'tt.approx_divf' by the more exact 'arith.divf'")
        _swap(op, "arith.divf")


@rule("arith.negf")
def _negation(step: Step, op: Operation) -> None:
    # Up to 3.7 Triton reads this on a tensor but cannot lower it. 0 - x would give +0 for +0.
    if step.target < (3, 8) and op.result.type.shape:
        build = Builder.before(op)
        replace(op, build.binary("arith.mulf", op.operands[0], build.constant(-1, op.result.type)))


@rule("tt.fp_to_fp")
def _between_16_bit_floats(step: Step, op: Operation) -> None:
    # f32 holds both types exactly, so going through it still rounds only once.
    if step.target < (3, 9) and {op.operands[0].type.scalar, op.result.type.scalar} == {f16, bf16}:
        build = Builder.before(op)
        wide = build.cast("arith.extf", op.operands[0], f32)
        if op.attr("rounding") == "rtz":
            op.set_operand(0, wide)
        else:
            replace(op, build.cast("arith.truncf", wide, op.result.type.scalar))


@rule("tt.extern_elementwise")
def _library_call(step: Step, op: Operation) -> None:
    # An older Triton compiles a call to a stand-in that it lacks, and leaves it unresolved.
    since, function = _STAND_INS.get(op.attr("symbol"), (step.target, ""))
    if step.target < since:
        op.set_attribute("symbol", StringAttr(f"__ocml_{function}_{op.result.type.scalar}"))


@rule("amdg.instruction_sched_hint")
def _scheduling_hint(step: Step, op: Operation) -> None:
    if step.target >= (3, 8):
        step.note(op, "dropped the hint 'amdg.instruction_sched_hint'")
        op.erase()


@rule("tt.dot", "ttng.warp_group_dot")
def _dot(step: Step, op: Operation) -> None:
    precision = op.attr("inputPrecision", "")
    if step.target < (3, 6) and precision.startswith("bf16"):
        raise step.refusal(op, f"with inputPrecision = {precision}")


@rule("tt.dot_scaled")
def _scaled_dot(step: Step, op: Operation) -> None:
    # 3.3 spelled out the layouts of an MFMA's operands, where later versions expect `dot_op`.
    is_spelled_out = layout_name(op.operands[0].type) == "ttg.linear"
    if layout_name(op.result.type) == "ttg.amd_mfma" and is_spelled_out != (step.target == (3, 3)):
        raise step.refusal(op, f"on MFMA operands in #{layout_name(op.operands[0].type)}")


@rule("ttg.async_wait")
def _async_wait(step: Step, op: Operation) -> None:
    # On AMD, 3.4 and 3.5 count instructions here. Later ones count groups, or follow the tokens.
    counts_instructions = step.rises_to((3, 6)) and max(step.possible) >= (3, 4)
    if counts_instructions and _is_for_amd(step) and op.attr("num") and not op.operands:
        step.note(op, "made 'ttg.async_wait' wait for every copy")
        op.set_attribute("num", 0)


@rule("scf.if")
def _branch(step: Step, op: Operation) -> None:
    # 3.6 aborts on a branch with no `else` while it counts the copies that a wait may leave open.
    may_abort = step.falls_below((3, 7)) and _is_for_amd(step) and not op.regions[1].blocks
    if may_abort and step.has_async_waits:
        Builder.at_end(op.regions[1].add_block(Block())).op("scf.yield")


def _is_for_amd(step: Step) -> bool:
    return str(step.module.attr("ttg.target")).startswith("hip")
