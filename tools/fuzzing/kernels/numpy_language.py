"""As much of `triton.language` as the generated programs use, on NumPy.

Their floats are whole numbers that each type holds exactly, so float64 stands in for every type.
"""

import builtins
from itertools import product

import numpy as np

float16 = bfloat16 = float32 = float64 = np.float64
int8, int16, int32, int64 = np.int8, np.int16, np.int32, np.int64
uint8, uint32, uint64 = np.uint8, np.uint32, np.uint64

where, maximum, minimum, abs = np.where, np.maximum, np.minimum, np.abs
broadcast_to, expand_dims, permute, zeros, full = (
    np.broadcast_to,
    np.expand_dims,
    np.transpose,
    np.zeros,
    np.full,
)
_program = [0, 0]


class Pointer:
    __array_ufunc__ = None

    def __init__(self, storage, offsets):
        self.storage, self.offsets = storage, np.asarray(offsets, np.int64)

    def __add__(self, step):
        return Pointer(self.storage, self.offsets + np.asarray(step).astype(np.int64))

    def active(self, mask):
        offsets, mask = np.broadcast_arrays(self.offsets, mask)
        assert ((offsets[mask] >= 0) & (offsets[mask] < len(self.storage))).all()
        return offsets[mask], mask


def launch(kernel, grid, arguments):
    with np.errstate(over="ignore"):
        for _program[:] in product(*map(builtins.range, grid)):
            kernel(**arguments)


def program_id(axis):
    return np.int32(_program[axis])


def range(*bounds, **_):
    return map(np.int32, builtins.range(*bounds))


def arange(start, end):
    return np.arange(start, end, dtype=np.int32)


def cast(value, dtype):
    return np.asarray(value).astype(dtype)


def assume(condition):
    assert condition


def load(pointer, mask=True, other=0):
    offsets, mask = pointer.active(mask)
    dtype = pointer.storage.dtype if pointer.storage.dtype.kind in "iu" else np.float64
    values = np.full(mask.shape, other, dtype)
    values[mask] = pointer.storage[offsets]
    return values


def _write(combine):
    def write(pointer, value, mask=True, **_):
        offsets, mask = pointer.active(mask)
        values = np.broadcast_to(value, mask.shape)[mask].astype(pointer.storage.dtype)
        combine(pointer.storage, offsets, values)

    return write


store, atomic_add, atomic_xor = map(_write, (np.put, np.add.at, np.bitwise_xor.at))


def _reduction(combine):
    return lambda value, axis=None, keep_dims=False: combine.reduce(value, axis, keepdims=keep_dims)


sum, max, min, xor_sum = map(_reduction, (np.add, np.maximum, np.minimum, np.bitwise_xor))
argmax, argmin, flip = np.argmax, np.argmin, np.flip


def cumsum(value, axis, reverse):
    return flip(np.cumsum(flip(value, axis), axis), axis) if reverse else np.cumsum(value, axis)


def sort(value, descending):
    return np.sort(value)[..., :: -1 if descending else 1]


def dot(left, right, total=0, **_):
    dtype = np.int32 if left.dtype.kind == "i" else np.float64
    return left.astype(dtype) @ right.astype(dtype) + total


def reshape(value, shape, can_reorder=False):
    return np.reshape(value, shape)


def join(first, second):
    return np.stack([first, second], axis=-1)


def split(value):
    return value[..., 0], value[..., 1]


def interleave(first, second):
    return join(first, second).reshape(*first.shape[:-1], -1)


def cat(first, second, can_reorder):
    return np.concatenate([first, second])


def gather(value, indices, axis):
    return np.take_along_axis(value, indices, axis)


def histogram(value, bins):
    return np.bincount(value, minlength=bins)
