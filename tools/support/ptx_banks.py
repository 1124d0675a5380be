"""Counts the shared-memory cycles of straight-line PTX, by working out every lane's address.

It follows only the integer arithmetic that starts from the thread's number.
"""

import re
from collections import Counter

import numpy as np

_STATEMENT = re.compile(r"^\s*(?:@(!?%\w+)\s+)?([a-z][\w.:]*)\s+([^;]*);", re.MULTILINE)
_ADDRESS = re.compile(r"\[\s*([%\w]+)\s*(?:\+\s*(-?\d+))?\s*\]")
_OPERATIONS = {
    "mov": lambda a: a,
    "cvt": lambda a: a,
    "neg": np.negative,
    "not": np.invert,
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "shl": np.left_shift,
    "shr": np.right_shift,
    "mad": lambda a, b, c: a * b + c,
    "selp": lambda a, b, chosen: np.where(chosen, a, b),
    "setp.eq": np.equal,
    "setp.ne": np.not_equal,
    "setp.lt": np.less,
    "setp.gt": np.greater,
    "bfe.u32": lambda a, first, length: a >> first & (1 << length) - 1,
    "bfe.s32": lambda a, first, length: (a << 64 - first - length) >> 64 - length,
    "prmt": lambda a, b, picks: sum(
        ((a | b << 32) >> 8 * (picks >> 4 * byte & 7) & 255) << 8 * byte for byte in range(4)
    ),
    "shfl.sync.idx": lambda a, lane, *_: a[np.arange(len(a)) & -32 | lane & 31],
}


def ptx_cycles(ptx, warps):
    """Over all warps: cycles of `loads` and of `stores`, and the number of `shuffles`."""
    threads = np.arange(32 * warps)
    known, counts = {"%tid.x": threads, "global_smem": 0 * threads}, Counter()

    def value(text):
        number = re.fullmatch(r"(-?(?:0x[\da-fA-F]+|\d+))U?", text)
        return np.full_like(threads, int(number[1], 0) & 0xFFFFFFFF) if number else known.get(text)

    for guard, name, rest in _STATEMENT.findall(ptx):
        result, *operands = (part.strip() for part in rest.split(","))
        values = list(map(value, operands))
        if ".shared" in name and name.startswith(("ld", "st")):
            base, offset = _ADDRESS.search(rest).groups()
            active = known[guard.lstrip("!")] != guard.startswith("!") if guard else threads >= 0
            addresses = np.where(active, (known[base] + int(offset or 0)) & 0xFFFFFF, -1)
            kind = "stores" if name.startswith("st") else "loads"
            counts[kind] += sum(_cycles(name, warp) for warp in addresses.reshape(-1, 32))
            continue
        key = next((key for key in _OPERATIONS if f"{name}.".startswith(f"{key}.")), None)
        is_followed = key and all(each is not None for each in values) and "{" not in rest
        if is_followed:
            bits = 1 if name.endswith("pred") else 16 if re.match(r"\w+\.[bus]16", name) else 32
            known[result] = _OPERATIONS[key](*values).astype(np.int64) & (1 << bits) - 1
        else:
            for register in re.findall(r"%\w+", re.match(r"\{.*?\}|[^,]*", rest)[0]):
                known.pop(register, None)
            counts["shuffles"] += warps * name.startswith(("shfl", "redux"))
    return counts


def _cycles(name, addresses):
    """Of one warp, whose idle lanes have the address -1."""
    if matrices := re.search(r"matrix.*\.x(\d)", name):
        size, groups = 16, addresses.reshape(4, 8)[: int(matrices[1])]
    else:
        vector = re.search(r"\.v(\d)", name)
        size = int(re.search(r"\d+$", name)[0]) // 8 * int(vector[1] if vector else 1)
        lanes = 128 // max(size, 4)
        neighbours = (addresses[np.arange(32) ^ step] for step in (1, 2))
        pairs = any(((n == addresses) | (n < 0) | (addresses < 0)).all() for n in neighbours)
        groups = addresses.reshape(-1, min(32, lanes * (2 if pairs and name[0] == "l" else 1)))
    total = 0
    for group in groups:
        words = {(start + byte) // 4 for start in group[group >= 0] for byte in range(0, size, 4)}
        total += max(Counter(word % 32 for word in words).values(), default=0)
    return total
