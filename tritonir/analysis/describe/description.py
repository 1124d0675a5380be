"""What a kernel is and what it needs, read from its IR alone."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

from tritonir.analysis.describe.architecture import least_architecture
from tritonir.analysis.describe.requirements import launch_requirements
from tritonir.analysis.flow.origins import PointerOrigins, is_address
from tritonir.analysis.performance.matrix_instructions import DOTS, accumulator_of, instruction_of
from tritonir.analysis.performance.shared_memory import estimate_shared_memory
from tritonir.diagnostics import printable
from tritonir.dialects.table import version_text
from tritonir.ir import Function, MemDescType, Module, Operation, Value, i64
from tritonir.targets import target_of

FORMAT_VERSION = 1
_ESTIMATES = ("least_architecture", "pipeline_stages", "shared_memory_bytes")
_ACCESS = {(False, False): "none", (True, False): "read", (False, True): "write"}


@dataclass(frozen=True)
class Argument:
    """`alignment` is in bytes for a pointer, and a divisor for an integer.

    `access` is `read`, `write`, `read-write`, `none` or `unknown`, and None for a scalar.
    """

    name: str
    type: str
    alignment: int | None
    access: str | None


@dataclass(frozen=True)
class Dot:
    """`tile` and `instruction_shape` are M, N and K, after a batch size if there is one."""

    op: str
    line: int
    source: str | None
    tile: tuple[int, ...]
    instruction: str
    instruction_shape: tuple[int, ...]
    instruction_shape_is_estimate: bool
    a: str
    b: str
    accumulator: str
    a_from: str
    b_from: str
    input_precision: str | None

    def __str__(self) -> str:
        precision = f" as {self.input_precision}" if self.input_precision else ""
        instruction = f"{self.instruction} {_shape(self.instruction_shape)}".rstrip()
        return (
            f"{self.source or f'line {self.line}'}: {_shape(self.tile)}, "
            f"{self.a} ({self.a_from}) x {self.b} ({self.b_from}){precision} "
            f"into {self.accumulator}, on {instruction}"
            f"{' (K is an estimate)' if self.instruction_shape_is_estimate else ''}"
        )


@dataclass(frozen=True)
class Description:
    """`str()` is the text form. Fields that TTIR has not settled yet are None."""

    name: str
    triton_version: str
    target: str | None
    least_architecture: str | None
    least_architecture_reason: str | None
    num_warps: int | None
    threads_per_warp: int | None
    num_ctas: int | None
    pipeline_stages: int | None
    shared_memory_bytes: int | None
    shared_buffer_bytes: int | None
    arguments: tuple[Argument, ...]
    dots: tuple[Dot, ...]
    launch_conditions: tuple[str, ...]

    def to_json(self) -> str:
        """One line. `estimates` lists the fields that Triton may settle otherwise."""
        return json.dumps(
            {"format_version": FORMAT_VERSION, **asdict(self), "estimates": _ESTIMATES}
        )

    def __str__(self) -> str:
        lines = [f"kernel {self.name}", *_columns(self._facts())]
        sections = {
            "arguments": _columns([_argument_row(argument) for argument in self.arguments]),
            "dots": [f"  {dot}" for dot in self.dots],
            "a launch must meet": [f"  {condition}" for condition in self.launch_conditions],
        }
        for title, rows in sections.items():
            lines += [title, *rows] if rows else []
        return "\n".join(map(printable, lines))

    def _facts(self) -> list[tuple[str, ...]]:
        least = f"{self.least_architecture}, for {self.least_architecture_reason} (estimate)"
        memory = f"{self.shared_memory_bytes} bytes (estimate); buffers {self.shared_buffer_bytes}"
        rows = [
            ("written for", f"Triton {self.triton_version}", True),
            ("target", self.target or "none yet", True),
            ("least architecture", least, self.least_architecture),
            ("warps", f"{self.num_warps} of {self.threads_per_warp} threads", self.num_warps),
            ("CTAs", str(self.num_ctas), self.num_ctas),
            ("pipeline stages", f"{self.pipeline_stages} (estimate)", self.pipeline_stages),
            ("shared memory", memory, self.shared_memory_bytes is not None),
        ]
        return [(label, text) for label, text, is_known in rows if is_known]


def describe(kernel: Module | Function) -> Description:
    """Describe a function, or a module's one public function."""
    function = kernel.kernel if isinstance(kernel, Module) else kernel
    module = function.op.module
    assert module is not None
    settings = function.op.parent or function.op
    target, warps = target_of(module), settings.attr("ttg.num-warps")
    least = least_architecture(module, target) if target else None
    memory = estimate_shared_memory(function, module.functions) if warps else None
    origins = PointerOrigins(function)
    callees = [other for other in module.functions if not other.is_public]
    dots = [
        op
        for owner in dict.fromkeys(f.op for f in (function, *callees))
        for op in owner.walk(*DOTS)
    ]
    return Description(
        name=function.name,
        triton_version=version_text(module.version),
        target=target.name if target else None,
        least_architecture=least.target.name if least else None,
        least_architecture_reason=least.reason if least else None,
        num_warps=warps and warps + _specialized_warps(function),
        threads_per_warp=warps and settings.attr("ttg.threads-per-warp", 32),
        num_ctas=warps and settings.attr("ttg.num-ctas", 1),
        pipeline_stages=warps and _pipeline_stages(function),
        shared_memory_bytes=memory.total if memory else None,
        shared_buffer_bytes=memory.buffers if memory else None,
        arguments=tuple(_argument(function, value, origins) for value in function.arguments),
        dots=tuple(map(_dot, dots)),
        launch_conditions=tuple(launch_requirements(function)),
    )


def _specialized_warps(function: Function) -> int:
    """Partitions run on extra warps, which come in groups of four."""
    counts = [sum(op.attr("partitionNumWarps")) for op in function.walk("ttg.warp_specialize")]
    return -(-max(counts, default=0) // 4) * 4


def _pipeline_stages(function: Function) -> int:
    """From the deepest ring of buffers. Most pipelines hold one more stage in registers."""
    rings = [
        op.result.type.shape[0]
        for op in function.walk("ttg.local_alloc")
        if op.result.type.scalar is not i64 and any(map(_takes_one_slot, op.result.users))
    ]
    if not rings:
        return 1
    held_until_read = function.walk("ttng.warp_group_dot", "ttng.tc_gen5_mma")
    is_asynchronous = any(op.attr("isAsync") or op.operand("barriers") for op in held_until_read)
    copies_directly = function.walk("ttg.async_copy_global_to_local", "amdg.buffer_load_to_local")
    on_amd = any("amd_" in str(op.result.type.encoding) for op in function.walk("tt.dot"))
    return max(rings) + (not (is_asynchronous or (on_amd and copies_directly)))


def _takes_one_slot(op: Operation) -> bool:
    is_view = op.name in ("ttg.memdesc_index", "ttg.memdesc_subview")
    return is_view and len(op.result.type.shape) < len(op.operands[0].type.shape)


def _argument(function: Function, value: Value, origins: PointerOrigins) -> Argument:
    access = None
    if is_address(value.type):
        usage = origins.usage(value.index)
        access = _ACCESS.get((usage.read, usage.written), "read-write")
        if usage.escapes and access != "read-write":
            access = "unknown"
    alignment = function.argument_attributes(value.index).get("tt.divisibility")
    return Argument(function.argument_name(value.index), str(value.type), alignment, access)


def _dot(op: Operation) -> Dot:
    a, b = op.operands[:2]
    accumulator, instruction = accumulator_of(op), instruction_of(op)
    a_type = op.attr("a_elem_type") or op.attr("a_type") or str(a.type.scalar)
    b_type = op.attr("b_elem_type") or op.attr("b_type") or str(b.type.scalar)
    two_per_byte = a_type == "e2m1" and op.attr("lhs_k_pack", True)
    position = op.loc and op.loc.position
    return Dot(
        op=op.name,
        line=op.line,
        source=str(position) if position else None,
        tile=(*accumulator.type.shape, a.type.shape[-1] * (2 if two_per_byte else 1)),
        instruction=instruction.name,
        instruction_shape=instruction.shape,
        instruction_shape_is_estimate=instruction.is_estimate,
        a=a_type,
        b=b_type,
        accumulator=str(accumulator.type.scalar),
        a_from=_place(a),
        b_from=_place(b),
        input_precision=op.attr("inputPrecision", "ieee") if a_type == "f32" else None,
    )


def _place(operand: Value) -> str:
    if not isinstance(operand.type, MemDescType):
        return "registers"
    return "tensor memory" if "tensor_memory" in str(operand.type.memory_space) else "shared memory"


def _argument_row(argument: Argument) -> tuple[str, ...]:
    label = "aligned to" if argument.access else "multiple of"
    alignment = f"{label} {argument.alignment}" if argument.alignment else ""
    return argument.name, argument.type, argument.access or "", alignment


def _columns(rows: list[tuple[str, ...]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _shape(sizes: tuple[int, ...]) -> str:
    return "x".join(map(str, sizes))
