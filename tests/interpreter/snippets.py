"""Runs a few lines of IR, so that a test can state its inputs and its expected values only."""

import numpy as np

from tritonir import syntax
from tritonir.interpreter import Launch, interpret
from tritonir.launches.dtypes import dtype_name, in_full


def kernel(parameters, body, attributes=""):
    module = f"module attributes {{{attributes}}}" if attributes else "module"
    text = f"{module} {{\ntt.func public @test({parameters}) {{\n{body}\ntt.return\n}}\n}}\n"
    return syntax.parse(text, filename="test.mlir")


def tensor_type(array):
    return f"tensor<{'x'.join(map(str, array.shape))}x{dtype_name(array.dtype)}>"


def loading(name, array):
    """Lines that load an array, passed as `%name_ptr`, into `%name`."""
    size, element = array.size, dtype_name(array.dtype)
    pointers, lanes = f"tensor<{size}x!tt.ptr<{element}>>", f"tensor<{size}xi32>"
    return f"""
      %{name}_lanes = tt.make_range {{start = 0 : i32, end = {size} : i32}} : {lanes}
      %{name}_base = tt.splat %{name}_ptr : !tt.ptr<{element}> -> {pointers}
      %{name}_at = tt.addptr %{name}_base, %{name}_lanes : {pointers}, {lanes}
      %{name}_flat = tt.load %{name}_at : {pointers}
      %{name} = tt.reshape %{name}_flat : tensor<{size}x{element}> -> {tensor_type(array)}"""


def evaluate(body, **arrays):
    """The last value of `%result` in a body that sees each array as a tensor, and the reports.

    In the body, `$x` stands for the type of `%x`.
    """
    parameters = [f"%{name}_ptr: !tt.ptr<{dtype_name(a.dtype)}>" for name, a in arrays.items()]
    for name, array in arrays.items():
        body = body.replace(f"${name}", tensor_type(array))
    lines = [*(loading(name, array) for name, array in arrays.items()), body]
    seen = {}

    def observe(value, data):
        if value.name == "result":
            seen["result"] = in_full(data, value.type.shape)

    launch = Launch.of(1, *map(np.ascontiguousarray, arrays.values()))
    run = interpret(kernel(", ".join(parameters), "\n".join(lines)), launch, observe=observe)
    return seen["result"], run.reports


def result_of(body, **arrays):
    result, reports = evaluate(body, **arrays)
    assert not reports
    return result
