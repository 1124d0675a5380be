"""What counts as a change, and what it is called. None of this needs Triton."""

import re

import pytest

import tritonir
from tritonir.differences.wording import as_text


@pytest.fixture
def text_of(testdata):
    return lambda name: (testdata / f"{name}.ttgir").read_text()


def compared(before, after):
    modules = (tritonir.parse(each) if isinstance(each, str) else each for each in (before, after))
    (kernel,) = tritonir.diff(*modules, compile=0).kernels
    return kernel


def changes(kernel, topic):
    """By the line in B, or else in A."""
    return {
        (line.after or line.before).line: (change.before, change.after)
        for line in kernel.lines
        for change in line.changes
        if change.topic == topic
    }


def edited(text, old, new):
    assert old in text
    return text.replace(old, new)


def with_lines_moved(text, move):
    return re.sub(r'(\.py"):(\d+)', lambda found: f"{found[1]}:{move(int(found[2]))}", text)


RESPELLINGS = {
    "values": lambda text: re.sub(r"%(\w+)", r"%other_\1", text),
    "aliases": lambda text: re.sub(r"#(blocked|shared|mma)(\d*)\b", r"#my_\1\2", text),
    "kernel": lambda text: text.replace("public @", "public @renamed_"),
    "lines": lambda text: with_lines_moved(text, lambda line: line + 7),
    "floats": lambda text: text.replace("0.000000e+00", "0.0"),
    "commuted": lambda text: re.sub(r"(arith.muli) (%\w+), (%\w+)", r"\1 \3, \2", text),
}


@pytest.mark.parametrize("name", ["matmul", "gluon/hopper_matmul"])
@pytest.mark.parametrize("respell", RESPELLINGS)
def test_a_respelling_is_no_change(text_of, name, respell):
    text = text_of(name)
    other = RESPELLINGS[respell](text)
    assert other != text and compared(text, other).is_same


@pytest.mark.parametrize("version", ["3.3", "3.6"])
def test_a_versions_spelling_is_no_change(text_of, version):
    module = tritonir.parse(text_of("matmul"))
    tritonir.run_passes(module, ["buffer-ops{trust=all}"])
    new = str(module)
    tritonir.migrate(module, version)
    assert "amdgpu.buffer_load" in str(module) or "contiguity" not in str(module)
    assert str(module) != new and compared(str(module), new).is_same


def test_an_old_op_that_the_newest_triton_still_reads(text_of):
    old, new = (
        edited(text_of("vector_add"), "tt.return", f"{barrier}\ntt.return")
        for barrier in ("gpu.barrier", "ttg.barrier all")
    )
    assert compared(old, new).is_same


def test_a_hint_counts_where_it_changes_the_width(text_of):
    module = tritonir.parse(text_of("vector_add"))
    tritonir.run_passes(module, ["buffer-ops"])
    plain = re.sub(r" \{contiguity = 4 : i32\}", "", str(module))
    hinted = re.sub(r"(buffer_load \S+ %\w+)", r"\1 {contiguity = 4 : i32}", plain)
    assert hinted != plain and compared(plain, hinted).is_same
    unaligned = (text.replace("tt.divisibility = 16 : i32, ", "") for text in (plain, hinted))
    assert list(changes(compared(*unaligned), "access")) == [15, 16]


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("arith.addf", "arith.subf", "+ arith.subf 1024xf32"),
        ("cmpi slt", "cmpi sle", "+ arith.cmpi {predicate=sle}"),
        ("constant 1024", "constant 512", "+ arith.muli i32 with 512"),
        ("addf %x_7, %y_9", "addf %x_7, %x_7", "+ line 25 of the IR: %2 = arith.addf %x_7, %x_7"),
        ("tt.splat %y_ptr", "tt.splat %x_ptr", "%y = tt.splat %x_ptr"),
        ("tt.load %y_8, %inside_5", "tt.load %y_8", "+ tt.load as 1 x 128 bits\n"),
        ("hip:gfx942", "hip:gfx950", '+ ttg.target = "hip:gfx950"'),
    ],
)
def test_a_small_edit_is_shown(text_of, old, new, shown):
    text = text_of("vector_add")
    modules = map(tritonir.parse, (text, edited(text, old, new)))
    result = tritonir.diff(*modules, compile=0)
    assert not result.is_same and shown in as_text(result)


def test_only_ops_without_effects_may_change_places(text_of):
    def swapped(first, second):
        module = tritonir.parse(text_of("gluon/prefetched"))
        one, other = module.walk(first)[0], module.walk(second)[0]
        other.detach()
        one.block.insert(other, one)
        return compared(text_of("gluon/prefetched"), module)

    assert swapped("arith.constant", "tt.make_range").is_same
    assert not swapped("ttg.async_commit_group", "ttg.async_wait").is_same


def test_a_value_of_a_later_block_is_told_from_its_neighbour():
    text = """tt.func public @f(%a: i32) -> i32 {
      cf.br ^second
    ^first:
      tt.return %sum : i32
    ^second:
      %sum = arith.addi %a, %a : i32
      %product = arith.muli %a, %a : i32
      cf.br ^first
    }"""
    assert compared(text, text).is_same
    assert not compared(text, edited(text, "return %sum", "return %product")).is_same


def test_widths_and_layouts_go_by_line(text_of):
    text = text_of("vector_add")
    kernel = compared(text, edited(text, "sizePerThread = [4]", "sizePerThread = [1]"))
    load = {"tt.load as 1 x 128 bits, masked": 1}, {"tt.load as 4 x 32 bits, masked": 1}
    store = {"tt.store as 1 x 128 bits, masked": 1}, {"tt.store as 4 x 32 bits, masked": 1}
    assert changes(kernel, "access") == {15: load, 16: load, 17: store}
    assert all("sizePerThread=[1]" in str(new) for _, new in changes(kernel, "layout").values())


def test_lines_that_moved_are_followed(text_of):
    text = text_of("vector_add")
    moved = with_lines_moved(edited(text, "arith.addf", "arith.mulf"), lambda n: n + 3 * (n > 13))
    ((before, after, *_),) = compared(text, moved).lines
    assert (before.line, after.line) == (17, 20)


def test_a_statement_of_several_lines_is_one(text_of):
    """Triton 3.6 puts a call on the line of its last argument, and 3.9 on its first line."""
    text = with_lines_moved(text_of("vector_add"), lambda line: 5 * line)
    late = edited(edited(text, ":75:9", ":77:9"), "arith.addf", "arith.mulf")
    assert [line.after.line for line in compared(late, text).lines] == [85]


def test_a_conflict_in_a_loop_comes_before_an_op_outside_it(text_of):
    text = text_of("matmul")
    slower = re.sub(r"maxPhase = \d+", "maxPhase = 1", text)
    kernel = compared(text, edited(slower, "arith.minsi", "arith.maxsi"))
    topics = [{change.topic for change in line.changes} for line in kernel.lines]
    assert "shared memory" in topics[0] and topics[-1] == {"ops"}
    assert re.search(r"\d-way conflict, in a loop", str(changes(kernel, "shared memory")))
