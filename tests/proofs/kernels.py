"""Small kernels on a row of 64 floats, written as the statements that differ."""

import re

import tritonir

_TYPES = {"INTS": "tensor<64xi32>", "PTRS": "tensor<64x!tt.ptr<f32>>", "ROW": "tensor<64xf32>"}
_FRAME = """tt.func public @k(%x: !tt.ptr<f32> MARKS, %y: !tt.ptr<f32>, %ids: !tt.ptr<i32>,
    %n: i32, %m: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c64 = arith.constant 64 : i32
  %zeros = arith.constant dense<0.0> : ROW
  %ones = arith.constant dense<1.0> : ROW
  %pid = tt.get_program_id x : i32
  %lane = tt.make_range {start = 0 : i32, end = 64 : i32} : INTS
  %ns = tt.splat %n : i32 -> INTS
  %ms = tt.splat %m : i32 -> INTS
  %mask = arith.cmpi slt, %lane, %ns : INTS
  %x0 = tt.splat %x : !tt.ptr<f32> -> PTRS
  %y0 = tt.splat %y : !tt.ptr<f32> -> PTRS
  %xs = tt.addptr %x0, %lane : PTRS, INTS
  %ys = tt.addptr %y0, %lane : PTRS, INTS
BODY
  tt.return
}
"""


def text_of(body, marks=""):
    text = _FRAME.replace("BODY", body).replace("MARKS", marks and f"{{{marks}}}")
    return re.sub("|".join(_TYPES), lambda found: _TYPES[found[0]], text)


def kernel(body, marks=""):
    return tritonir.parse(text_of(body, marks), version=(3, 9))


def edited(body, old, new):
    assert old in body
    return body.replace(old, new)


COPY = """%v = tt.load %xs, %mask, %ones : PTRS
tt.store %ys, %v : PTRS"""
STRIDED = """%at = arith.muli %lane, %ms : INTS
%p = tt.addptr %x0, %at : PTRS, INTS
%v = tt.load %p : PTRS
tt.store %ys, %v : PTRS"""
BUFFERED = edited(STRIDED, "tt.load %p : PTRS", "amdg.buffer_load %x[%at] : !tt.ptr<f32> -> ROW")
LOOP = """%step = arith.constant dense<1048576> : INTS
%r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%at = %lane, %sum = %zeros) -> (INTS, ROW) : i32 {
  %p = tt.addptr %x0, %at : PTRS, INTS
  %v = tt.load %p : PTRS
  %more = arith.addf %sum, %v : ROW
  %next = arith.addi %at, %step : INTS
  scf.yield %next, %more : INTS, ROW
}
tt.store %ys, %r#1 : PTRS"""
