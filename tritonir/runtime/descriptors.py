"""Triton's launchers take a tensor descriptor whole, and add its sizes and strides themselves."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import islice
from types import SimpleNamespace
from typing import Any

from tritonir.ir import Function
from tritonir.launches.allocation import Buffer
from tritonir.launches.arguments import Pointer
from tritonir.launches.descriptors import block_of
from tritonir.launches.launch import Launch
from tritonir.runtime.arguments import TensorArgument, triton_type_name


def launcher_signature(kernel: Function) -> list[str]:
    names, types = [], (parameter.type for parameter in kernel.arguments)
    for type_ in types:
        if block := block_of(type_):
            if block.is_im2col:
                raise kernel.op.error("a descriptor for im2col runs only with --device cpu")
            if len(list(islice(types, 2 * len(block.shape)))) < 2 * len(block.shape):
                raise kernel.op.error("a descriptor argument needs its sizes and strides after it")
            names.append(f"tensordesc<{triton_type_name(block.element)}{list(block.shape)}>")
        else:
            names.append(triton_type_name(type_))
    return names


def launcher_arguments(launch: Launch, places: Mapping[Buffer, int]) -> list[Any]:
    """For a bound launch whose buffers lie at these addresses."""
    passed: list[Any] = []
    remaining = iter(launch.arguments)
    for argument in remaining:
        if not isinstance(argument, Pointer):
            passed.append(argument)
            continue
        address, descriptor = places[argument.buffer] + argument.offset, argument.descriptor
        if descriptor is None:
            passed.append(address)
            continue
        numbers, rank = list(islice(remaining, len(descriptor.numbers))), len(descriptor.shape)
        whole = SimpleNamespace(
            base=TensorArgument(argument.dtype, address, argument.buffer.size),
            shape=numbers[:rank],
            strides=numbers[rank:],
            block_shape=None,  # The launcher takes it from the compiled kernel.
            padding=descriptor.padding,
            round_f32_to_tf32=descriptor.round_f32_to_tf32,
        )
        passed.append(whole)
    return passed
