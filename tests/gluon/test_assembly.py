"""Inline PTX: against values worked out by hand or by NumPy, and bit for bit against a GPU."""

import json

import ml_dtypes
import numpy as np
import pytest
from interpreter.snippets import kernel, loading, result_of

import tritonir
from tritonir.cli.run import main as tritonir_run
from tritonir.interpreter import register_assembly
from tritonir.interpreter.ops import assembly


def call(text, constraints="=r,r,r,r", pack=1, operands="%a, %b, %c : $a, $b, $c", result="$a"):
    attributes = f'constraints = "{constraints}", packed_element = {pack} : i32, pure = true'
    return f'%result = tt.elementwise_inline_asm "{text}" {{{attributes}}} {operands} -> {result}'


def words(*numbers):
    bits = [np.float32(n).view(np.uint32) if isinstance(n, float) else n % 2**32 for n in numbers]
    return np.array(bits, np.uint32).view(np.int32)


def half(text):
    """For an instruction that sets the 16-bit register h. ptxas 12.8 gets `{h, h}` wrong here."""
    return f"{{ .reg .b16 h; {text} cvt.u32.u16 $0, h; }}"


def chosen(text):
    return f"{{ .reg .pred p; {text} selp.b32 $0, 1, 0, p; }}"


NAN, INF = float("nan"), float("inf")
# The text, the words $1 to $3, and the word $0.
EXACT = [
    ("lop3.b32 $0, $1, $2, $3, 0xea;", (0x1234, 0xFF0, 0x10000), 0x10230),
    ("prmt.b32 $0, $1, $2, $3;", (0x44332281, 0x08070605, 0x8471), 0xFF050822),
    ("shf.l.wrap.b32 $0, $1, $2, $3;", (0x80000000, 1, 33), 3),
    ("shf.r.clamp.b32 $0, $1, $2, $3;", (5, 7, 40), 7),
    ("shl.b32 $0, $1, $2;", (1, 32), 0),
    ("shr.s32 $0, $1, $2;", (-8, 70), -1),
    ("shr.u32 $0, $1, 0b100;", (-1,), 0x0FFFFFFF),
    ("bfe.s32 $0, $1, 4, 4;", (0xE5,), -2),
    ("bfe.u32 $0, $1, 28, 8;", (-1,), 15),
    ("bfi.b32 $0, $1, $2, 8, 4;", (0xFF, 0x1001), 0x1F01),
    ("popc.b32 $0, $1;", (-2,), 31),
    ("clz.b32 $0, $1;", (5,), 29),
    ("brev.b32 $0, $1;", (6,), 0x60000000),
    ("not.b32 $0, $1;", (6,), -7),
    ("mul.hi.s32 $0, $1, $2;", (-(2**31), 6), -3),
    ("mul.hi.u32 $0, $1, $2;", (2**31, 6), 3),
    ("mad.lo.s32 $0, $1, $2, $3;", (-3, 5, 1), -14),
    ("{ .reg .b64 w; .reg .b32 l; mul.wide.s32 w, $1, $2; mov.b64 {l, $0}, w; }", (-1, 5), -1),
    ("min.u32 $0, $1, $2;", (-1, 5), 5),
    ("max.s32 $0, $1, $2;", (-1, 5), 5),
    ("dp4a.s32.u32 $0, $1, $2, $3;", (0x01FF0203, 0x0AFF0101, 100), -140),
    ("{ .reg .b32 d; or.b32 d, $2, 1; div.s32 $0, $1, d; }", (-7, 3), -2),
    (chosen("setp.lt.s32 p, $1, $2;"), (-1, 0), 1),
    (chosen("setp.ne.f32 p, $1, $2;"), (NAN, 1.0), 0),
    (chosen("setp.geu.f32 p, $1, $2;"), (NAN, 1.0), 1),
    ("{ .reg .pred p; setp.eq.u32 p, $1, 0; mov.b32 $0, 9; @!p mov.b32 $0, 4; }", (1,), 4),
    ("add.rz.f32 $0, $1, $2;", (1.0, -(2.0**-100)), 1 - 2.0**-24),
    ("add.rn.ftz.f32 $0, $1, $2;", (2.0**-130, 0.0), 0.0),
    (
        "fma.rn.f32 $0, $1, $2, $3;",
        (1 + 2.0**-12, 1 + 2.0**-12, 2.0**-100),
        1 + 2.0**-11 + 2.0**-23,
    ),
    ("mul.rn.f32 $0, $1, 0f40000000;", (1.5,), 3.0),
    ("add.rn.sat.f32 $0, $1, 0.5;", (0.75,), 1.0),
    ("div.rn.f32 $0, $1, $2;", (1.0, 3.0), 1 / 3),
    ("min.f32 $0, $1, $2;", (NAN, 2.0), 2.0),
    ("max.NaN.f32 $0, $1, $2;", (NAN, 2.0), 0x7FFFFFFF),
    ("min.xorsign.abs.f32 $0, $1, $2;", (-5.0, 2.0), -2.0),
    ("sub.rn.f16x2 $0, $1, $2;", (0x640F6401, 0x64006400), 0x4B803C00),
    ("fma.rn.f16x2 $0, $1, $2, $3;", (0x40003C00, 0x42004200, 0x3C00BC00), 0x47004000),
    ("fma.rn.bf16x2 $0, $1, $2, $3;", (0x40003F80, 0x40404040, 0x3F80BF80), 0x40E04000),
    ("cvt.rn.f16x2.f32 $0, $1, $2;", (1.0, 65520.0), 0x3C007C00),
    ("cvt.rz.relu.bf16x2.f32 $0, $1, $2;", (-1.0, 1.999), 0x00003FFF),
    ("cvt.rzi.s32.f32 $0, $1;", (-1e20,), -(2**31)),
    ("cvt.rni.sat.s8.f32 $0, $1;", (-2.5,), -2),
    ("cvt.rmi.f32.f32 $0, $1;", (-2.5,), -3.0),
    ("cvt.rn.f32.u32 $0, $1;", (-1,), 2.0**32),
    ("cvt.sat.u8.s32 $0, $1;", (300,), 255),
    (half("cvt.rn.satfinite.e4m3x2.f32 h, $1, $2;"), (INF, -1.0), 0x7EB8),
    (half("cvt.rn.satfinite.e5m2x2.f16x2 h, $1;"), (0x3C00FC00,), 0x3CFB),
    ("{ .reg .b16 h, g; mov.b32 {h, g}, $1; cvt.rn.f16x2.e4m3x2 $0, h; }", (0x38C0,), 0x3C00C000),
]
BLACKWELL = [
    ("{ .reg .b8 b; cvt.rn.satfinite.e2m1x2.f32 b, $1, $2; cvt.u32.u8 $0, b; }", (9.0, -2.5), 0x7C),
    ("{ .reg .b8 b; cvt.u8.u32 b, $1; cvt.rn.f16x2.e2m1x2 $0, b; }", (0x79,), 0x4600B800),
    (half("cvt.rp.satfinite.ue8m0x2.f32 h, $1, $2;"), (1.1, 0.0), 0x8000),
]
APPROXIMATE = {
    "ex2": np.exp2,
    "lg2": np.log2,
    "tanh": np.tanh,
    "sin": np.sin,
    "cos": np.cos,
    "rcp": np.reciprocal,
    "sqrt": np.sqrt,
    "rsqrt": lambda x: x**-0.5,
}


@pytest.mark.parametrize(("text", "given", "expected"), EXACT + BLACKWELL)
def test_one_instruction(text, given, expected):
    a, b, c = words(*given, 0, 0)[:3, None]
    assert result_of(call(text), a=a, b=b, c=c) == words(expected)


@pytest.mark.parametrize("name", APPROXIMATE)
def test_an_approximation(name):
    x = np.linspace(0.1, 3, 8, dtype=np.float32)
    found = result_of(call(f"{name}.approx.f32 $0, $1;", "=f,f", operands="%a : $a"), a=x)
    np.testing.assert_allclose(found, APPROXIMATE[name](x), 1e-6)


@pytest.mark.parametrize(("name", "dtype"), [("f16", np.float16), ("bf16", ml_dtypes.bfloat16)])
def test_rounding_agrees_with_numpy(name, dtype):
    x = np.random.default_rng(0).integers(2**32, size=4096, dtype=np.uint32).view(np.float32)
    body = call(f"cvt.rn.{name}x2.f32 $0, $2, $1;", "=r,f,f", 2, "%a : $a", f"tensor<4096x{name}>")
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(
            result_of(body, a=x).astype("f4"), x.astype(dtype).astype("f4")
        )


def test_a_call_packs_the_elements_that_one_thread_holds():
    fields = (
        "sizePerThread = [2, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 1], order = [0, 1]"
    )
    laid_out = f"tensor<2x32xi16, #ttg.blocked<{{{fields}}}>>"
    swap = call("prmt.b32 $0, $1, 0, 0x1032;", "=r,r", 2, f"%x : {laid_out}", laid_out)
    x = np.arange(64, dtype=np.int16).reshape(2, 32)
    found = result_of(f"%x = ttg.convert_layout %a : $a -> {laid_out}\n{swap}", a=x)
    np.testing.assert_array_equal(found, x[::-1])


@pytest.mark.parametrize(
    "text",
    [
        *("ld.global.b32 $0, [$1];", "mov.u32 $0, %laneid;", "add.cc.u32 $0, $1, $2;"),
        *("prmt.b32.f4e $0, $1, $2, $3;", "add.s32 $0, $1;", "v_mov_b32 $0, $1", "top: bra top;"),
    ],
)
def test_what_is_not_known_is_refused(text):
    with pytest.raises(tritonir.TritonIRError, match=r"lacks the inline .*register_assembly"):
        result_of(call(text), a=words(1), b=words(1), c=words(1))


def test_a_user_gives_assembly_a_meaning(monkeypatch):
    monkeypatch.setattr(assembly, "_REGISTERED", {})
    body, x = call("v_add3_u32 $0, $1, $2, $3"), words(1, 2)
    register_assembly("v_add3_u32  $0,$1,$2,$3\n", lambda a, b, c: a + b + c)
    assert result_of(body, a=x, b=x, c=x).tolist() == [3, 6]
    register_assembly("v_add3_u32 $0, $1, $2, $3", lambda a: a)
    with pytest.raises(tritonir.TritonIRError, match="registered for this failed: TypeError"):
        result_of(body, a=x, b=x, c=x)


def storing(texts, size):
    """A kernel that puts the result of each text in a row of its own."""
    x, pointers = np.zeros(size, np.int32), f"tensor<{size}x!tt.ptr<i32>>"
    lanes, lines = f"tensor<{size}xi32>", [loading(name, x) for name in "abc"]
    for row, text in enumerate(texts):
        lines.append(f"""
          {call(text, "=&r,r,r,r", 1, f"%a, %b, %c : {lanes}, {lanes}, {lanes}", lanes)}
          %start = arith.constant {row * size} : i32
          %row = tt.addptr %out, %start : !tt.ptr<i32>, i32
          %base = tt.splat %row : !tt.ptr<i32> -> {pointers}
          %at = tt.addptr %base, %a_lanes : {pointers}, {lanes}
          tt.store %at, %result : {pointers}""")
        for name in ("%result", "%start", "%row", "%base", "%at"):
            lines[-1] = lines[-1].replace(name, f"{name}{row}")
    parameters = ", ".join(f"%{name}: !tt.ptr<i32>" for name in ("a_ptr", "b_ptr", "c_ptr", "out"))
    return kernel(parameters, "\n".join(lines))


def test_the_command_loads_meanings(tmp_path, monkeypatch):
    monkeypatch.setattr(assembly, "_REGISTERED", {})
    monkeypatch.chdir(tmp_path)
    buffers = [{"buffer": {"dtype": "i32", "elements": 4, "fill": 2}}] * 4
    (tmp_path / "launch.json").write_text(json.dumps({"grid": 1, "args": buffers}))
    (tmp_path / "kernel.mlir").write_text(str(storing(["mine $0"], 4)))
    (tmp_path / "mine.py").write_text(
        "from tritonir.interpreter import register_assembly\n"
        "register_assembly('mine $0', lambda a, b, c: a * b * c)"
    )
    flags = ["--launch", "launch.json", "--assembly", "mine.py", "-o", "out.npz"]
    assert tritonir_run(["kernel.mlir", *flags]) == 0
    assert np.load("out.npz")["arg3"].tolist() == [8] * 4


def on_many_words(device):
    """Each table entry's own words, then random bits, then small numbers."""
    random, texts = np.random.default_rng(0), [text for text, *_ in EXACT]
    given = random.integers(-(2**31), 2**31, (3, 1024), np.int32)
    given[:, 512:768] = (100 * random.standard_normal((3, 256), np.float32)).view(np.int32)
    given[:, 768:] = random.integers(-40, 40, (3, 256))
    given[:, : len(EXACT)] = np.transpose([words(*each, 0, 0)[:3] for _, each, _ in EXACT])
    out = np.zeros((len(texts), 1024), np.int32)
    tritonir.run(storing(texts, 1024), tritonir.Launch.of(1, *given, out), device)
    return given, dict(zip(texts, out, strict=True))


def test_the_kernel_for_the_gpu_runs_and_assembles():
    _, rows = on_many_words("cpu")
    assert [row[i] for i, row in enumerate(rows.values())] == list(words(*(e for *_, e in EXACT)))
    assert tritonir.compile_module(storing(rows, 128), "cuda:90").artifacts["cubin"]


@pytest.mark.gpu
def test_the_gpu_gives_the_same_bits():
    (given, ours), (_, theirs) = on_many_words("cpu"), on_many_words("cuda")
    differences = [
        f"{text} on {given[:, lane].view('u4')}: {row[lane]:#x}, but {theirs[text][lane]:#x}"
        for text, row in ours.items()
        for lane in np.flatnonzero(row != theirs[text])[:2]
    ]
    assert not differences, "\n".join(differences)


@pytest.mark.gpu
def test_the_gpu_approximates_closely():
    texts = ["cvt.rna.tf32.f32 $0, $1;", *(f"{name}.approx.f32 $0, $1;" for name in APPROXIMATE)]
    x = np.linspace(0.1, 3, 1024, dtype=np.float32).view(np.int32)
    ours, theirs = np.zeros((2, len(texts), 1024), np.float32)
    for device, out in (("cpu", ours), ("cuda", theirs)):
        bits = np.zeros(out.shape, np.int32)
        tritonir.run(storing(texts, 1024), tritonir.Launch.of(1, x, x, x, bits), device)
        out[:] = bits.view(np.float32)
    np.testing.assert_array_equal(ours[0], theirs[0])
    for text, one, other in zip(texts, ours, theirs, strict=True):
        relative = 2**-10 if text.startswith("tanh") else 2**-20
        np.testing.assert_allclose(other, one, relative, 2**-19, err_msg=text)
