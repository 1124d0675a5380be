"""Run a few lines of assembly on chosen values."""

import numpy as np

from tritonir.emulator import load_kernel
from tritonir.launches.launch import Launch

LANES = np.arange(64, dtype=np.uint32)
INPUT_ROW, OUTPUT_ROW = 10, 60
_SETTINGS = {
    "user_sgpr_kernarg_segment_ptr": 1,
    "next_free_vgpr": 160,
    "accum_offset": 128,
    "float_denorm_mode_32": 3,
    "private_segment_fixed_size": 32,
}


def assemble(code, pointers=0, **settings):
    """A kernel of pointer arguments. s[0:1] points to them, s2 is the program, v0 the thread."""
    settings = {**_SETTINGS, "kernarg_size": 8 * pointers, **settings}
    lines = ["test:", *code.replace(" ; ", "\n").splitlines(), "s_endpgm", ".amdhsa_kernel test"]
    lines += [f".amdhsa_{name} {value}" for name, value in settings.items()]
    lines += [".end_amdhsa_kernel", ".amdgpu_metadata"]
    for index in range(pointers):
        lines += [f"- .offset: {8 * index}", "  .size: 8", "  .value_kind: global_buffer"]
    return "\n".join([*lines, ".end_amdgpu_metadata"])


def launch(code, *arrays, programs=1, threads=64, lds=0, **settings):
    """Gives the memory, whose buffers are the arrays, and the counts."""
    described = Launch.of(programs, *arrays)
    memory = described.allocate()
    counts = load_kernel(assemble(code, len(arrays), **settings)).run(
        [address.to_bytes(8, "little") for address in described.values(memory)],
        grid=described.grid,
        workgroup_size=threads,
        lds_bytes=lds,
        memory=memory,
    )
    return memory, counts


def dwords(values):
    """The rows of registers that hold one value, or one vector, for each lane."""
    values = np.asarray(values)
    if values.ndim == 1 and values.itemsize == 2:
        return values.view(np.uint16).astype(np.uint32)[None]
    return np.ascontiguousarray(values).reshape(len(values), -1).view(np.uint32).T


def execute(code, *inputs, results=1, buffer=None, threads=64, **options):
    """Put the inputs in v10 onward, and give v60 onward as an array of (register, thread).

    s[8:9] points to `buffer`, which is changed in place.
    """
    rows = np.ascontiguousarray(np.concatenate([dwords(each) for each in inputs or [LANES]]))
    lanes = rows.shape[1]
    lines = ["s_load_dwordx4 s[4:7], s[0:1], 0x0", "s_load_dwordx2 s[8:9], s[0:1], 0x10"]
    lines += [f"s_mul_i32 s3, s2, {threads}", "v_add_lshl_u32 v1, v0, s3, 2"]
    for row in range(len(rows)):
        lines += [f"v_add_u32 v2, {4 * row * lanes}, v1"]
        lines += [f"global_load_dword v{INPUT_ROW + row}, v2, s[4:5]"]
    lines += [f"v_mov_b32 v{OUTPUT_ROW + row}, 0" for row in range(results)]
    lines += [code, "s_mov_b64 exec, -1"]
    for row in range(results):
        lines += [f"v_add_u32 v2, {4 * row * lanes}, v1"]
        lines += [f"global_store_dword v2, v{OUTPUT_ROW + row}, s[6:7]"]
    arrays = rows, np.zeros(results * lanes, np.uint32), np.zeros(1) if buffer is None else buffer
    memory, _ = launch(
        "\n".join(lines), *arrays, programs=lanes // threads, threads=threads, **options
    )
    if buffer is not None:
        buffer[:] = memory[2]
    return memory[1].reshape(results, lanes)


def as_type(registers, dtype):
    """One value for each lane, from one register or a pair."""
    dtype = np.dtype(dtype)
    if dtype.itemsize == 2:
        return registers[0].astype(np.uint16).view(dtype)
    return np.ascontiguousarray(registers[: dtype.itemsize // 4].T).view(dtype)[:, 0]


def awkward(dtype, seed, count=256):
    """Random bits, with the ends of the type's range and small numbers mixed in."""
    dtype, random = np.dtype(dtype), np.random.default_rng(seed)
    values = np.frombuffer(random.bytes(count * dtype.itemsize), dtype).copy()
    if dtype.kind == "f":
        info = np.finfo(dtype)
        sizes = [0, 0.5, 1, 2.5, info.smallest_subnormal, info.tiny, info.max, np.inf]
        ends = np.array(sizes + [-size for size in sizes] + [-0.0, np.nan], dtype)
        values[np.isnan(values)] = np.nan
    else:
        info = np.iinfo(dtype)
        ends = np.array([0, 1, 2, 7, 31, 32, 63, info.min, info.max, info.max // 2 + 1], dtype)
    return np.where(random.random(count) < 0.4, random.choice(ends, count), values)


def assert_same_floats(actual, expected):
    """Bit for bit, except that any NaN equals any other."""
    np.testing.assert_array_equal(actual, expected)
    numbers = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(actual)[numbers], np.signbit(expected)[numbers])
