"""Control flow, scheduling, counts, and what is refused."""

import json

import numpy as np
import pytest
from emulator.gfx942 import LANES, assemble, execute, launch

from tritonir.diagnostics import TritonIRError
from tritonir.emulator import load_kernel
from tritonir.launches.memory import Memory

POINTER = "s_load_dwordx2 s[8:9], s[0:1], 0x0 ; v_mov_b32 v3, 0 ; s_mov_b64 exec, 1"


def test_lanes_and_waves_leave_a_loop_at_their_own_time():
    trips = np.random.default_rng(0).integers(1, 9, 256).astype(np.uint32)
    trips[64:128] = 2
    code = """
    .Lloop:
        v_add_u32 v60, v60, v10
        v_subrev_u32 v10, 1, v10
        v_cmpx_ne_u32 vcc, 0, v10
        s_cbranch_execnz .Lloop
    """
    assert execute(code, trips, threads=128)[0].tolist() == (trips * (trips + 1) // 2).tolist()


def test_a_barrier_waits_for_a_wave_that_is_further_on_in_the_code():
    code = """
        v_readfirstlane_b32 s20, v0 ; v_mov_b32 v3, 0 ; s_cmp_eq_u32 s20, 0
        s_cbranch_scc0 .Lwriter
        s_barrier ; ds_read_b32 v60, v3 ; s_branch .Ldone
    .Lwriter:
        v_mov_b32 v4, 42 ; ds_write_b32 v3, v4 ; s_barrier
    .Ldone:
    """
    found = execute(code, np.zeros(128, np.uint32), threads=128, lds=4)
    assert found[0].tolist() == [42] * 64 + [0] * 64


def test_a_barrier_does_not_wait_for_waves_that_have_ended():
    code = """
        v_readfirstlane_b32 s20, v0 ; s_cmp_eq_u32 s20, 0 ; s_cbranch_scc0 .Lend
        s_barrier ; s_barrier
    .Lend:
    """
    _, counts = launch(code, threads=256)
    assert (counts.opcodes["s_barrier"], counts.opcodes["s_endpgm"]) == (2, 4)


def test_a_lock_is_passed_between_workgroups():
    code = f"""{POINTER} ; v_mov_b32 v4, 1 ; v_mov_b32 v5, 0
    .Lspin:
        global_atomic_cmpswap v6, v3, v[4:5], s[8:9] sc0
        v_cmp_ne_u32 vcc, 0, v6 ; s_cbranch_vccnz .Lspin
        global_load_dword v7, v3, s[8:9] offset:4
        v_add_u32 v7, 1, v7
        global_store_dword v3, v7, s[8:9] offset:4
        global_atomic_swap v3, v5, s[8:9]
    """
    memory, _ = launch(code, np.zeros(2, np.uint32), programs=40)
    assert memory[0].tolist() == [0, 40]


def wait_for_all(count):
    return f"""{POINTER} ; v_mov_b32 v4, 1 ; global_atomic_add v3, v4, s[8:9]
    .Lspin:
        global_load_dword v6, v3, s[8:9] sc1
        v_cmp_gt_u32 vcc, {count}, v6 ; s_cbranch_vccnz .Lspin
    """


def test_workgroups_can_wait_for_later_batches():
    memory, counts = launch(wait_for_all(600), np.zeros(1, np.uint32), programs=600)
    assert (memory[0].tolist(), counts.opcodes["s_endpgm"]) == ([600], 600)


def test_a_wait_that_cannot_end_is_reported():
    with pytest.raises(TritonIRError, match="deadlock"):
        launch(wait_for_all(4), np.zeros(1, np.uint32), programs=3)


def test_calls_long_jumps_and_constant_tables():
    code = """
        s_getpc_b64 s[20:21]
        s_add_u32 s20, s20, look_up@rel32@lo+4
        s_addc_u32 s21, s21, look_up@rel32@hi+12
        s_swappc_b64 s[30:31], s[20:21]
        s_getpc_b64 s[20:21]
    .Lpost_getpc0:
        s_add_u32 s20, s20, (.LBB0_1-.Lpost_getpc0)&4294967295
        s_addc_u32 s21, s21, (.LBB0_1-.Lpost_getpc0)>>32
        s_setpc_b64 s[20:21]
    look_up:
        s_getpc_b64 s[22:23]
        s_add_u32 s22, s22, table@rel32@lo+5
        s_addc_u32 s23, s23, table@rel32@hi+13
        global_load_ubyte v60, v10, s[22:23]
        s_setpc_b64 s[30:31]
    .section .rodata,"a",@progbits
        .byte 9
        .p2align 2
    table:
        .short 0x0201
        .ascii "a;\\377"
    .text
    .LBB0_1:
    """
    assert execute(code, LANES % 4)[0, :4].tolist() == [2, ord("a"), ord(";"), 255]


def test_counts_are_of_waves_that_execute_each_instruction():
    code = """s_load_dwordx2 s[8:9], s[0:1], 0x0 ; v_mov_b32_e32 v3, 0
    .Lloop:
        global_load_dwordx4 v[4:7], v3, s[8:9]
        s_waitcnt vmcnt(0)
        s_sub_u32 s2, s2, 1 ; s_cbranch_scc0 .Lloop
    """
    _, counts = launch(code, np.zeros(4, np.uint32), programs=3, threads=128)
    trips = 2 * (1 + 2 + 3)
    kinds = {"global load": trips, "wait": trips, "scalar": trips, "branch": trips + 6}
    assert counts.by_kind == {**kinds, "scalar load": 6, "vector": 6}
    assert counts.by_width == {("global load", 128): trips, ("scalar load", 64): 6}
    described = json.loads(json.dumps(counts.as_dict()))
    assert (described["waves"], described["instructions"]) == (6, 4 * trips + 18)
    assert described["by_width"]["global load"] == {"128": trips}
    assert ["128-bit", str(trips)] in [line.split() for line in str(counts).splitlines()]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("v_cubeid_f32 v1, v0, v0, v0", "unknown opcode v_cubeid_f32"),
        ("v_add_f32_e64 v1, v0, v0 mul:2", "unknown modifier mul:2 on v_add_f32"),
        ("v_and_b32_e64 v1, v0, v0 clamp", "unknown modifier clamp on v_and_b32"),
        ("v_mov_b32_dpp v1, v0 row_xmask:1", "unknown modifier row_xmask"),
        ("v_mov_b32_sdwa v1, v0 src0_sel:NIBBLE_0", "unknown modifier src0_sel:NIBBLE_0"),
        ("ds_read_b32 v1, v0 gds", "unknown modifier gds on ds_read_b32"),
        ("ds_swizzle_b32 v1, v0 offset:swizzle(FFT,1)", r"unknown modifier offset:swizzle\(FFT"),
        ("buffer_load_dword v1, v0, s[0:3], 0 offen idxen", "unknown modifier idxen"),
        ("s_mov_b64 s[0:1], src_shared_base", "unknown operand src_shared_base"),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 3", "only the denormal and overflow"),
        ("v_mov_b32 v200, 0", "v200 is not among the registers"),
        ("v_mov_b32 s3, v0", "expected a vector register"),
        ("s_mov_b32 s3, v0", "expected a scalar register"),
        ("v_mov_b64 v1, 0", "expected an operand of 2 registers, not 1"),
        ("v_add_u32 v1, v0", "v_add_u32 takes 3 operands here, not 2"),
        ("s_branch .Lnowhere", "unknown label .Lnowhere"),
        ("s_setpc_b64 s[0:1]", "jump to an address outside the code"),
        ("s_trap 2", "the kernel trapped"),
    ],
)
def test_what_is_unknown_or_wrong_is_named_with_its_place(code, message):
    located = f'.file 1 "kernels" "add.py"\n.loc 1 12 7\n{code}'
    with pytest.raises(TritonIRError, match=message) as raised:
        launch(located)
    assert str(raised.value).startswith("kernels/add.py:12:7: error:")
    assert f"line 4 of the assembly: {code}" in str(raised.value)


def test_code_that_is_never_reached_need_not_be_known():
    _, counts = launch("s_branch .Lend ; s_sendmsg sendmsg(MSG_INTERRUPT) ; .Lend:")
    assert counts.opcodes == {"s_branch": 1, "s_endpgm": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no kernel"),
        ("module {}", "holds no kernel"),
        ('.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"', "runs gfx942 code, and this is gfx1100"),
        (assemble("") + "\n.amdhsa_kernel other", "several kernels"),
        (assemble("", ieee_mode=0), "supports only .amdhsa_ieee_mode 1"),
        (assemble("\x1b[32ms_nop 0"), "<assembly>:2:1: error: cannot read this line"),
        (assemble(".loc 1 x"), "<assembly>:2:1: error: cannot read this line"),
    ],
)
def test_assembly_that_cannot_be_loaded(text, message):
    with pytest.raises(TritonIRError, match=message):
        load_kernel(text)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"arguments": [bytes(4)]}, r"takes arguments of \[8\] bytes, not \[4\]"),
        ({"workgroup_size": 0}, "workgroups of 0 threads"),
        ({"lds_bytes": 70000}, "needs 70000 bytes of LDS, and gfx942 has 65536"),
    ],
)
def test_launches_that_the_hardware_would_refuse(changes, message):
    options = {"arguments": [bytes(8)], "grid": (1, 1, 1), "workgroup_size": 64, "lds_bytes": 0}
    with pytest.raises(TritonIRError, match=message):
        load_kernel(assemble("", 1)).run(**options | changes, memory=Memory([]))


def test_a_source_path_is_shown_unescaped():
    with pytest.raises(TritonIRError, match=r"^/caf\xe9/k.py:3: error"):
        launch('.file 1 "ignored" "/caf\\303\\251/k.py"\n.loc 1 3 0\ns_trap 2')


@pytest.mark.parametrize("ending", [" \r\n", "\r"])
def test_assembly_saved_on_another_system_runs_the_same(ending):
    text = "\ufeff" + assemble("v_mov_b32 v1, 0 ; s_nop 0", 1).replace("\n", ending)
    options = {"grid": (1, 1, 1), "workgroup_size": 64, "lds_bytes": 0, "memory": Memory([])}
    assert load_kernel(text).run([bytes(8)], **options).instructions == 3
