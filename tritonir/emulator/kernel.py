"""Launch a kernel: lay out its arguments and start its waves as the HSA ABI says."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from tritonir.diagnostics import TritonIRError
from tritonir.emulator.assembly import DATA_ADDRESS, Argument, Program, read_assembly
from tritonir.emulator.blocks import Blocks
from tritonir.emulator.counts import Counts
from tritonir.emulator.instruction import EXEC, MODE, split_mnemonic
from tritonir.emulator.isa import floats
from tritonir.emulator.scheduler import Scheduler
from tritonir.emulator.spaces import HOSTCALL_ADDRESS, GlobalSpace
from tritonir.emulator.waves import WAVE_SIZE, Waves
from tritonir.interpreter.runs import RunOptions
from tritonir.launches.arguments import Grid
from tritonir.launches.dtypes import Array
from tritonir.launches.memory import Memory

# Enough lanes to hide the cost of calling NumPy, and few enough for a register to stay in cache.
_WAVES_PER_BATCH = 256
_MOST_THREADS, _MOST_LDS_BYTES, _LDS_GRANULE = 1024, 65536, 512
# A scalar load may fetch up to this much beyond the last argument.
_ARGUMENT_PADDING = 64
# Settings that the rules take for granted.
_REQUIRED = {
    "ieee_mode": 1,
    "dx10_clamp": 1,
    "float_round_mode_32": 0,
    "float_round_mode_16_64": 0,
    "uses_dynamic_stack": 0,
    "user_sgpr_private_segment_size": 0,
    "system_sgpr_workgroup_info": 0,
}


@dataclass(frozen=True)
class _Dispatch:
    grid: Grid
    threads: int
    lds_bytes: int


class Kernel:
    """A gfx942 kernel, ready to run any number of times."""

    def __init__(self, program: Program) -> None:
        for name, value in _REQUIRED.items():
            if program.setting(name, value) != value:
                raise TritonIRError(f"the emulator supports only .amdhsa_{name} {value}")
        self._program = program
        self._blocks = Blocks(program)

    @property
    def name(self) -> str:
        return self._program.name

    @property
    def arguments(self) -> list[Argument]:
        """Those that the caller gives, Triton's pointers to scratch memory included."""
        return [each for each in self._program.arguments if not each.kind.startswith("hidden_")]

    def run(
        self,
        arguments: Sequence[bytes],
        *,
        grid: Grid,
        workgroup_size: int,
        lds_bytes: int,
        memory: Memory,
        programs: Iterable[Grid] | None = None,
    ) -> Counts:
        """Run the workgroups in `programs`, by default all, changing `memory`.

        `arguments` holds the little-endian bytes of each of `self.arguments`.
        """
        dispatch = _Dispatch(grid, workgroup_size, lds_bytes)
        scheduler, counts = Scheduler(self._blocks), Counts()
        starter = _Starter(self._program, dispatch, self._segment(arguments, dispatch), memory)
        remaining = iter(RunOptions().each_program(grid) if programs is None else programs)

        def batches() -> Iterator[Waves]:
            while ids := list(islice(remaining, _WAVES_PER_BATCH * WAVE_SIZE // workgroup_size)):
                waves = starter.start(np.array(ids))
                counts.waves += waves.count
                yield waves

        scheduler.run(batches())
        for block, executions in scheduler.executions.items():
            for line in self._program.lines[block.start : block.stop]:
                counts.opcodes[split_mnemonic(line.mnemonic)[0]] += executions
        counts.lds_conflicts = scheduler.lds_conflicts
        return counts

    def _segment(self, values: Sequence[bytes], dispatch: _Dispatch) -> bytes:
        sizes, expected = [len(each) for each in values], [each.size for each in self.arguments]
        if sizes != expected:
            raise TritonIRError(f"{self.name} takes arguments of {expected} bytes, not {sizes}")
        segment = bytearray(self._program.setting("kernarg_size"))
        given, hidden = iter(values), _hidden_arguments(dispatch)
        for offset, size, kind in self._program.arguments:
            if kind.startswith("hidden_"):
                value = hidden.get(kind.removeprefix("hidden_"), 0).to_bytes(size, "little")
            else:
                value = next(given)
            segment[offset : offset + size] = value
        return bytes(segment)


def load_kernel(assembly: str) -> Kernel:
    """Read the `amdgcn` stage of a Triton compilation for gfx942."""
    return Kernel(read_assembly(assembly))


def _hidden_arguments(dispatch: _Dispatch) -> dict[str, int]:
    """Those of code object version 5 that are not zero."""
    return {
        **{f"block_count_{axis}": size for axis, size in zip("xyz", dispatch.grid, strict=True)},
        "group_size_x": dispatch.threads,
        "group_size_y": 1,
        "group_size_z": 1,
        "grid_dims": 3,
        "dynamic_lds_size": dispatch.lds_bytes,
        "hostcall_buffer": HOSTCALL_ADDRESS,
    }


class _Starter:
    """Makes batches of waves with the registers that the kernel descriptor asks for."""

    def __init__(self, program: Program, dispatch: _Dispatch, segment: bytes, memory: Memory):
        self.program = program
        self.threads = dispatch.threads
        self.lds_bytes = program.setting("group_segment_fixed_size") + dispatch.lds_bytes
        if self.threads % WAVE_SIZE or not 0 < self.threads <= _MOST_THREADS:
            limit = f"gfx942 takes whole waves, up to {_MOST_THREADS} threads"
            raise TritonIRError(f"cannot run workgroups of {self.threads} threads: {limit}")
        if not 0 <= self.lds_bytes <= _MOST_LDS_BYTES:
            needs = f"{program.name} needs {self.lds_bytes} bytes of LDS"
            raise TritonIRError(f"{needs}, and gfx942 has {_MOST_LDS_BYTES}")
        constants = bytearray(program.data + bytes(-len(program.data) % 64))
        packet_address = DATA_ADDRESS + len(constants)
        constants += self._dispatch_packet(dispatch)
        segment_address = DATA_ADDRESS + len(constants)
        self.memory = GlobalSpace(memory, bytes(constants + segment + bytes(_ARGUMENT_PADDING)))
        self.user_registers = self._user_registers(packet_address, segment_address, segment)

    def _dispatch_packet(self, dispatch: _Dispatch) -> bytes:
        """The sizes in an AQL packet, which count the grid in threads."""
        x, y, z = dispatch.grid
        workgroup = np.array([0, 3, self.threads, 1, 1, 0], np.uint16)
        grid = np.array([x * self.threads % 2**32, y, z, 0, self.lds_bytes], np.uint32)
        return (workgroup.tobytes() + grid.tobytes()).ljust(64, b"\0")

    def _user_registers(self, packet_address: int, segment_address: int, segment: bytes) -> Array:
        """Pointers, then the arguments that are preloaded."""
        setting = self.program.setting
        pointers = {
            "dispatch_ptr": packet_address,
            "queue_ptr": 0,
            "kernarg_segment_ptr": segment_address,
            "dispatch_id": 0,
        }
        wanted = [value for name, value in pointers.items() if setting(f"user_sgpr_{name}")]
        first = 4 * setting("user_sgpr_kernarg_preload_offset")
        size = 4 * setting("user_sgpr_kernarg_preload_length")
        values = np.array(wanted, np.uint64).tobytes() + segment[first : first + size]
        total = 4 * setting("user_sgpr_count", 2 * len(wanted) + size // 4)
        return np.frombuffer(values.ljust(total, b"\0"), np.uint32)

    def start(self, workgroups: Array) -> Waves:
        setting, per_workgroup = self.program.setting, self.threads // WAVE_SIZE
        waves = Waves(
            workgroups,
            per_workgroup,
            self.memory,
            vector_rows=setting("next_free_vgpr", 1),
            lds_bytes=self.lds_bytes + -self.lds_bytes % _LDS_GRANULE,
            scratch_bytes=setting("private_segment_fixed_size"),
        )
        row = len(self.user_registers)
        waves.scalar[:row] = self.user_registers[:, None, None]
        for axis, name in enumerate("xyz"):
            if setting(f"system_sgpr_workgroup_id_{name}", int(name == "x")):
                waves.scalar[row, :, 0] = workgroups[:, axis].repeat(per_workgroup)
                row += 1
        waves.scalar[EXEC : EXEC + 2] = 0xFFFFFFFF
        waves.scalar[MODE] = (
            setting("float_denorm_mode_32") << floats.DENORMALS_32
            | setting("float_denorm_mode_16_64", 3) << floats.DENORMALS_16_64
            | setting("fp16_overflow") << floats.FP16_OVERFLOW
        )
        waves.vector[0].reshape(-1, self.threads)[:] = np.arange(self.threads)
        waves.pc[:] = self.program.entry
        return waves
