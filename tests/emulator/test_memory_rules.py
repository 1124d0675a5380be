"""Global, buffer, scratch and shared memory."""

import numpy as np
import pytest
from emulator.gfx942 import LANES, as_type, execute, launch

from tritonir.diagnostics import TritonIRError
from tritonir.emulator.spaces import LocalSpace

ADDRESS = "v_lshlrev_b32 v3, 2, v0"


def descriptor(num_records, flags=0x27000):
    return f"s_mov_b32 s10, {num_records} ; s_mov_b32 s11, {flags}"


def offsets(*values):
    return np.resize(np.array(values, np.int64).astype(np.uint32), 64)


def numbered(count=64):
    return np.arange(100, 100 + count, dtype=np.uint32)


@pytest.mark.parametrize(
    ("suffix", "dtype"), [("ubyte", "u1"), ("sbyte", "i1"), ("ushort", "u2"), ("sshort", "i2")]
)
@pytest.mark.parametrize("address", ["global_load_{} v60, v10, s[8:9]", "buffer_load_{} v60, v10"])
def test_short_loads_extend_and_need_no_alignment(address, suffix, dtype):
    data = np.arange(90, 190, dtype=np.uint8)
    code = address.format(suffix) + (", s[8:11], 0 offen" if "buffer" in address else "")
    found = execute(f"{descriptor(100)} ; {code} offset:3", LANES, buffer=data)
    expected = [np.frombuffer(data, dtype, 1, lane + 3)[0] for lane in range(64)]
    assert as_type(found, "i4").tolist() == expected


def test_short_buffer_stores_touch_only_their_own_bytes():
    data = np.zeros(256, np.uint16)
    code = f"""{descriptor(512)} ; v_lshlrev_b32 v3, 3, v0
        buffer_store_short v10, v3, s[8:11], 0 offen
        buffer_store_short_d16_hi v10, v3, s[8:11], 0 offen offset:4
    """
    execute(code, np.full(64, 0x12345678, np.uint32), buffer=data)
    assert data.tolist() == [0x5678, 0, 0x1234, 0] * 64


def test_a_buffer_load_gives_zero_for_each_dword_that_ends_out_of_range():
    code = f"{descriptor(22)} ; buffer_load_dwordx4 v[60:63], v10, s[8:11], 0 offen"
    found = execute(code, offsets(0, 8, 16, 20, 2**31, -4), buffer=numbered(), results=4)
    assert found.T[:6].tolist() == [
        [100, 101, 102, 103],
        [102, 103, 104, 0],
        [104, 0, 0, 0],
        *[[0, 0, 0, 0]] * 3,
    ]


def test_a_buffer_store_or_atomic_out_of_range_is_dropped():
    data = np.zeros(8, np.uint32)
    code = f"""{descriptor(12)} ; v_mov_b32 v4, 7 ; v_mov_b32 v5, 8 ; s_mov_b64 exec, 3
        buffer_store_dwordx2 v[4:5], v10, s[8:11], 0 offen offset:8
        buffer_atomic_add v4, v10, s[8:11], 0 offen
    """
    execute(code, offsets(0, 2**31), buffer=data)
    assert data.tolist() == [7, 0, 7, 0, 0, 0, 0, 0]


def test_the_immediate_offset_wraps_and_the_scalar_one_does_not():
    load = f"{descriptor(16)} ; buffer_load_dword v60, v10, s[8:11]"
    assert execute(f"{load}, 0 offen offset:8", offsets(-4), buffer=numbered())[0, 0] == 101
    found = execute(f"{load}, 8 offen", offsets(-4, 4, 8), buffer=numbered())
    assert found[0, :3].tolist() == [0, 103, 0]


def test_a_descriptor_protects_no_allocation():
    code = f"{descriptor(2**31 - 2)} ; {ADDRESS} ; buffer_load_dword v60, v3, s[8:11], 0 offen"
    with pytest.raises(TritonIRError, match=r"(?s)load from element 50 of arg2.*thread 50"):
        execute(f"s_mov_b32 exec_lo, 0 ; {code}", buffer=numbered(50))


def test_a_descriptor_that_is_not_raw_is_refused():
    code = f"{descriptor(64, 0x827000)} ; buffer_load_dword v60, off, s[8:11], 0"
    with pytest.raises(TritonIRError, match="descriptor is swizzled, indexed by thread"):
        execute(code, buffer=numbered())


def test_a_lane_offset_from_a_scalar_base_is_unsigned():
    with pytest.raises(TritonIRError, match=f"element {2**30 - 1} of arg2"):
        execute("global_load_dword v60, v10, s[8:9]", offsets(-4), buffer=numbered())


def test_a_scalar_load_may_be_widened_to_its_alignment_but_no_further():
    data = np.array([7], np.uint8)
    code = "s_load_dword s20, s[8:9], {} ; v_and_b32 v60, 0xff, s20"
    assert execute(code.format(0), buffer=data)[0, 0] == 7
    with pytest.raises(TritonIRError, match="out-of-bounds load from element 4 of arg2"):
        execute(code.format(4), buffer=data)


@pytest.mark.parametrize(
    ("name", "dtype", "model"),
    [
        ("add", "u4", lambda old, new: old + new),
        ("sub_x2", "i8", lambda old, new: old - new),
        ("smin", "i4", min),
        ("umax", "u4", max),
        ("smax_x2", "i8", max),
        ("xor", "u4", lambda old, new: old ^ new),
        ("swap", "u4", lambda old, new: new),
        ("inc", "u4", lambda old, new: 0 if old >= new else old + 1),
        ("add_f32", "f4", lambda old, new: old + new),
        ("max_f64", "f8", max),
    ],
)
def test_atomics_on_one_address_take_turns(name, dtype, model):
    random = np.random.default_rng(0)
    cells = random.integers(0, 5, 128)
    operands = random.integers(0 if dtype[0] == "u" else -50, 50, 128).astype(dtype)
    data = np.full(5, 3, dtype)
    state, expected = data.tolist(), []
    for cell, operand in zip(cells, operands.tolist(), strict=True):
        expected.append(state[cell])
        state[cell] = model(state[cell], operand)
    registers = "v[60:61], v12, v[10:11]" if data.itemsize == 8 else "v60, v11, v10"
    addresses = (cells * data.itemsize).astype(np.uint32)
    code = f"global_atomic_{name} {registers}, s[8:9] sc0"
    found = execute(code, operands, addresses, buffer=data, results=2)
    assert (as_type(found, dtype).tolist(), data.tolist()) == (expected, state)


def test_compare_and_swap_orders_its_operands_differently_in_the_lds():
    data = np.array([0], np.uint32)
    code = """v_mov_b32 v3, 0
        global_atomic_cmpswap v60, v3, v[10:11], s[8:9] sc0
        ds_write_b32 v3, v3
        ds_cmpst_rtn_b32 v61, v3, v11, v10
    """
    found = execute(code, LANES + 1, LANES, buffer=data, results=2, lds=4)
    assert (found.tolist(), data.tolist()) == ([LANES.tolist()] * 2, [64])


def test_packed_atomics_add_both_halves():
    data = np.array([1, 2], np.float16)
    pairs = np.tile(np.array([0.5, 3], np.float16), (64, 1))
    execute("v_mov_b32 v3, 0 ; global_atomic_pk_add_f16 v3, v10, s[8:9]", pairs, buffer=data)
    assert data.tolist() == [33, 194]


def test_each_lane_has_its_own_scratch():
    code = """s_mov_b32 s20, 8 ; v_mov_b32 v3, 4
        scratch_store_dwordx2 off, v[10:11], s20 offset:4
        scratch_load_dword v60, v3, off offset:12
    """
    lanes = np.arange(128, dtype=np.uint32)
    assert execute(code, lanes, lanes + 5)[0].tolist() == (lanes + 5).tolist()
    with pytest.raises(TritonIRError, match="beyond the lane's scratch"):
        execute("scratch_load_dword v60, off, off offset:32")


def test_each_workgroup_shares_its_own_lds_across_a_barrier():
    code = f"""{ADDRESS} ; ds_write_b32 v3, v10 ; s_barrier
        v_sub_u32 v3, 508, v3 ; ds_read_b32 v60, v3"""
    found = execute(code, np.arange(256, dtype=np.uint32), threads=128, lds=512)
    assert found[0].tolist() == [*range(127, -1, -1), *range(255, 127, -1)]


def test_paired_lds_offsets_count_in_elements():
    code = f"""{ADDRESS}
        ds_write2st64_b32 v3, v10, v11 offset0:1 offset1:2
        v_mov_b32 v60, 256 ; ds_read2_b32 v[60:61], v60 offset0:3 offset1:65
    """
    found = execute(code, LANES, LANES + 500, results=2, lds=1024)
    assert found[:, 0].tolist() == [3, 501]


def test_beyond_the_lds_nothing_is_read_or_written():
    code = "ds_write_b32 v10, v11 ; ds_read_b32 v60, v10"
    places = np.tile(offsets(508, 512), 2)
    assert execute(code, places, np.full(128, 7, np.uint32), lds=512)[0].tolist() == [7, 0] * 64


def test_a_load_to_the_lds_fills_consecutive_dwords_and_zeroes_those_out_of_range():
    code = f"""{descriptor(64)} ; s_mov_b32 m0, 16
        buffer_load_dword v10, s[8:11], 0 offen lds
        {ADDRESS} ; ds_read_b32 v60, v3 offset:16
    """
    found = execute(code, offsets(8, 2**31, 0), buffer=numbered(), lds=512)
    assert found[0, :3].tolist() == [102, 0, 100]


@pytest.mark.parametrize(
    ("instruction", "stride", "conflicts"),
    [
        ("ds_read_b32 v4, v3", 4, 0),
        ("ds_read_b32 v4, v3", 0, 0),
        ("ds_read_u16 v4, v3", 2, 0),
        ("ds_read_b32 v4, v3", 8, 2 * 1),
        ("ds_read_b32 v4, v3", 128, 2 * 31),
        ("ds_read_b32 v4, v3", 132, 0),
        ("s_mov_b64 exec, 7 ; ds_read_b32 v4, v3", 128, 2),
        ("ds_read2_b32 v[4:5], v3 offset1:1", 128, 2 * 2 * 31),
        ("ds_read_b64 v[4:5], v3", 8, 0),
        ("ds_read_b64 v[4:5], v3", 128, 4 * 15),
        ("ds_read_b128 v[4:7], v3", 16, 0),
        ("ds_write_b128 v3, v[4:7]", 128, 8 * 7),
    ],
)
def test_bank_conflicts(instruction, stride, conflicts):
    code = f"v_mul_u32_u24 v3, {stride}, v0 ; {instruction}"
    _, counts = launch(code, programs=3, lds=16384)
    assert counts.lds_conflicts == 3 * conflicts


def test_bank_conflicts_that_differ_between_workgroups():
    code = "v_lshlrev_b32 v3, 2, v0 ; v_lshlrev_b32 v3, s2, v3 ; ds_read_b32 v4, v3"
    _, counts = launch(code, programs=3, lds=1024)
    assert counts.lds_conflicts == 2 * (0 + 1 + 3)


def test_an_aligned_load_may_be_wider_than_the_padding_of_its_space():
    space = LocalSpace(1, 48, 1)
    space.bytes[:] = np.arange(48)
    assert space.load(np.array([0]), 32).tobytes() == bytes(range(32))
