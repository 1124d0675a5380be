"""Ask the installed Triton about layouts. No GPU is needed.

Triton aborts the process on some input, so questions go in batches to a forked child, and a new
child takes over after the question that killed the last one.
"""

import json
import math
import os
import re
import tempfile

import triton
from triton._C.libtriton import ir, nvidia

VERSION = tuple(map(int, triton.__version__.split(".")[:2]))
if VERSION >= (3, 6):
    import triton.experimental.gluon.language
    from triton._C.libtriton import gluon_ir

_INPUTS = {
    "register": "reg_bases",
    "lane": "lane_bases",
    "warp": "warp_bases",
    "offset": "offset_bases",
    "row": "rows",
    "col": "cols",
    "block": "block_bases",
}


def bases(questions):
    """For each (attribute, shape, element bits): its bases, or None if Triton gives none.

    Needs Triton 3.6 or later. Tensor memory comes without block bases.
    """
    answers = [None] * len(questions)
    for route in (_through_gluon, _through_reshape, _through_hardware_view):
        todo = [i for i, q in enumerate(questions) if not answers[i] and _suits(route, q[0])]
        for index, answer in zip(todo, _ask(route, [questions[i] for i in todo]), strict=True):
            answers[index] = answer
    return answers


def canonical(attributes):
    """Each attribute as this Triton prints it, or None if it is rejected."""
    return _ask(_reprint, [(attribute,) for attribute in attributes])


def _suits(route, attribute):
    kind = _kind(attribute)
    if route is _through_gluon:
        # Skipping what is known to abort saves a process each time.
        is_linear_shared = "shared" in kind and kind != "padded_shared"
        return kind != "amd_rotating_shared" and not (is_linear_shared and VERSION < (3, 7))
    is_memory = "shared" in kind or "memory" in kind
    return "shared" in kind if route is _through_reshape else not is_memory


def _ask(function, questions):
    answers = []
    while len(answers) < len(questions):
        with tempfile.TemporaryFile("w+") as replies:
            if (child := os.fork()) == 0:
                _answer(function, questions[len(answers) :], replies)
            status = os.waitpid(child, 0)[1]
            replies.seek(0)
            answers += map(json.loads, replies)
        if status:
            answers.append(None)
    return answers


def _answer(function, questions, replies):
    try:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        context = ir.context()
        ir.load_dialects(context)
        nvidia.load_dialects(context)
        for question in questions:
            try:
                answer = function(context, *question)
            except Exception:
                answer = None
            print(json.dumps(answer), file=replies, flush=True)
        os._exit(0)
    finally:
        os._exit(1)


def _kind(attribute):
    return re.match(r"#\w+\.(\w+)", attribute)[1]


def _parse(context, source):
    with tempfile.NamedTemporaryFile("w", suffix=".ttgir") as file:
        file.write(source)
        file.flush()
        return ir.parse_mlir_module(file.name, context)


def _value(context, attribute, shape, bits):
    """A value with this layout. As a block argument it needs no warp or CTA count."""
    kind = _kind(attribute)
    body = f"{'x'.join(map(str, shape))}xi{bits}, {attribute}"
    type_ = f"tensor<{body}>"
    if "shared" in kind or "memory" in kind:
        space = "#ttg.shared_memory" if "shared" in kind else "#ttng.tensor_memory"
        type_ = f"!ttg.memdesc<{body}, {space}>"
    module = _parse(context, f"tt.func @f() {{ tt.return ^b(%x: {type_}): cf.br ^b(%x: {type_}) }}")
    found = []
    module.walk(lambda op: found.append(op.get_operand(0)) if op.get_name() == "cf.br" else None)
    return gluon_ir.GluonOpBuilder(context), found[0], module


def _gluon_layout(context, attribute, shape, bits):
    builder, value, _module = _value(context, attribute, shape, bits)
    if str(value.get_type()).startswith("tensor"):
        return builder, builder.get_gluon_layout_from_tensor(value)
    return builder, builder.get_gluon_layout_from_memdesc(value)


def _through_gluon(context, attribute, shape, bits):
    builder, layout = _gluon_layout(context, attribute, shape, bits)
    if _kind(attribute) == "padded_shared":
        return {"offset": layout.offset_bases, "block": _padded_blocks(layout)}
    if "kThenMn" in attribute:  # Gluon drops this field as it reads the attribute.
        from triton.experimental.gluon.language.nvidia.rubin import TensorMemoryScalesLayout

        layout = TensorMemoryScalesLayout(cga_layout=layout.cga_layout, block_rep_order="kThenMn")
    linear = builder.to_linear_layout(layout._to_ir(builder), list(shape))
    return {name: getattr(linear, key) for name, key in _INPUTS.items() if hasattr(linear, key)}


def _padded_blocks(layout):
    if not hasattr(layout, "cga_layout"):
        return layout.block_bases
    # A CGA layout counts in whole per-CTA tiles.
    tile = [1 << max(axis).bit_length() for axis in zip(*layout.offset_bases, strict=True)]
    return [[step * size for step, size in zip(v, tile, strict=True)] for v in layout.cga_layout]


def _through_reshape(context, attribute, shape, bits):
    """Flattening a buffer makes Triton infer a shared_linear, whose bases are then unflattened."""
    builder, value, _module = _value(context, attribute, shape, bits)
    builder.set_insertion_point_to_start(builder.new_block())
    text = str(builder.create_memdesc_reshape(value, [math.prod(shape)]).get_type())
    if "shared_linear" not in text:
        return None
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]

    def unflattened(name):
        match = re.search(name + r" = (\[\[.*?\]\])", text)
        flat = json.loads(match[1]) if match else []
        return [
            [i // step % size for step, size in zip(strides, shape, strict=True)] for (i,) in flat
        ]

    return {"offset": unflattened("offset"), "block": unflattened("block")}


def _through_hardware_view(context, attribute, shape, bits):
    """Triton's picture has a line per register and a column per lane, for each warp."""
    text = _gluon_layout(context, attribute, shape, bits)[1].format_hardware_view(list(shape))
    blocks = re.split(r"Block\d+:", text)[1:] or [text]

    def at(block=0, warp=0, register=0, lane=0):
        line = re.split(r"Warp\d+:", blocks[block])[1 + warp].strip().splitlines()[register]
        return [int(number) for number in re.findall(r"\(([^)]*)\)", line)[lane].split(",")]

    warps = re.split(r"Warp\d+:", blocks[0])[1:]
    lines = warps[0].strip().splitlines()
    sizes = {"register": len(lines), "lane": lines[0].count("("), "warp": len(warps)}
    return {
        name: [at(**{name: 1 << bit}) for bit in range(size.bit_length() - 1)]
        for name, size in (sizes | {"block": len(blocks)}).items()
    }


def _reprint(context, attribute):
    text = str(_parse(context, f"module attributes {{test.a = {attribute}}} {{}}"))
    aliases = dict(re.findall(r"^(#\w+) = (.*)$", text, re.MULTILINE))
    printed = re.search(r"test\.a = (.*)\} \{", text)[1]
    for _ in aliases:
        printed = re.sub(r"#\w+(?![\w.])", lambda m: aliases.get(m[0], m[0]), printed)
    return printed
