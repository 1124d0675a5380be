"""Launches for the corpus, whose launch files record sizes but not contents.

Buffers of indices get contents that keep the kernel in bounds, chosen by argument name.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path

from tritonir.interpreter import Launch

MAIN_SET = "gfx942.3.9.0"
Contents = Callable[[int], dict]
"""From a buffer's number of elements to the keys that a launch file gives its contents by."""


def _listed(element: Callable[[int, int], int]) -> Contents:
    return lambda count: {"values": [element(index, count) for index in range(count)]}


def _between(low: float, high: float) -> Contents:
    return lambda count: {"range": [low, high]}


def _boundaries(total: int) -> Contents:
    """Where sequences start in a packed tensor: ragged, from 0 to the total."""
    return _listed(lambda i, count: total * i // (count - 1) - 3 * i * (i < count - 1))


def _distinct(limit: int) -> Contents:
    """Programs write through these, so a repeat would be a race."""
    return _listed(lambda i, count: (i * 1237 + 5) % limit)


_STARTS = _listed(lambda i, count: 256 * i)
_LENGTHS = _listed(lambda i, count: 256 - 7 * i)
# Tried in order on "kernel/argument".
_CONTENTS: dict[str, Contents] = {
    # Four sequences of 256 tokens, in chunks of 64: pairs of a sequence and a chunk in it.
    r".*/cu_seqlens": _STARTS,
    r".*/chunk_indices": _listed(lambda i, count: i // 2 % 4 if i % 2 else i // 8),
    r".*/(cu_seqlens_ptr|qo_indptr|extend_start_loc|B_Start_Loc)": _STARTS,
    r".*/(extend_seq_lens|B_Seqlen)": _LENGTHS,
    r".*/unified_kv_indptr": _listed(lambda i, count: 768 * i),
    r"(_fwd_kernel/kv_indptr|.*/prefix_kv_indptr)": _listed(lambda i, count: 512 * i),
    r".*/kv_indptr": _boundaries(8192),
    r".*/(kv_indices|loc_ptr|slot_mapping_ptr)": _distinct(16384),
    r".*/num_kv_splits": _between(1, 8),
    r".*/seq_idx_ptr": _listed(lambda i, count: i // 256),
    r".*/(conv_state_indices_ptr|state_batch_indices_ptr)": _distinct(64),
    r".*/(target|INPUT_IDS|Y_ptr|indices_ptr)": _between(0, 31999),
    r".*/COMPLETION_MASK": _listed(lambda i, count: int(i % 7 != 3)),
    r".*/(expert_ids_ptr|topk_ids_ptr)": _between(0, 7),
    r".*/sorted_token_ids_ptr": lambda count: _distinct(count)(count),
    r".*/num_tokens_post_padded_ptr": _listed(lambda i, count: 2560),
    r".*/(reorder_ids|src2dst_ptr)": lambda count: _distinct(count)(count),
    r".*/req_pool_indices_tensor": _distinct(256),
    r".*/prefix_lens_tensor": _listed(lambda i, count: 500 * i),
    r".*/data_ptrs": lambda count: {"points_to": {"dtype": "i8", "elements": 256 * 2048}},
    r".*/strides": _listed(lambda i, count: 2048),
    r".*/src_loc_ptr": _distinct(128),
    r".*/tgt_loc_ptr": _listed(lambda i, count: 128 + i),
    r".*/(bitmask_ptr|qweight_ptr|zeros_ptr)": _between(-(2**31), 2**31 - 1),
    # Floats that would otherwise turn the results into NaN.
    r".*optimizer.*2state.*/(qmap2_ptr|absmax2_ptr)|.*2state_32bit.*/state2_ptr": _between(0.1, 1),
    r"(_kldiv|_tv_distance).*/(gt_ptr|target_ptr|q_ptr)": _between(0.1, 1),
    r"(chunk_(?!.*cumsum)|fused_recurrent).*/(g|gk|gv|gc)": _between(-0.05, 0),
    r".*/(dA_cumsum_ptr|dA_cs_ptr)": _between(-0.05, 0),
    r"_jsd_kernel/[XY]_ptr": _between(-8, -1),
    r"chunk_gated_delta_rule.*blockdim64/(k|w)": _between(-0.1, 0.1),
}


def kernel_name(path: Path) -> str:
    return path.name.partition(".")[0]


def _signature(path: Path) -> list[tuple[str, str]]:
    """Each argument's name and type."""
    with path.open() as lines:
        header = next(line for line in lines if "tt.func public" in line)
    return re.findall(r"%(\w+): ([\w!.<>]+)", header)


def _made_up(path: Path) -> dict:
    """For the few kernels with no recorded launch, which take only buffers, scales and a length."""

    def argument(type_: str) -> dict:
        if pointer := re.fullmatch(r"!tt.ptr<(\w+)>", type_):
            return {"buffer": {"dtype": pointer[1], "elements": 2**22}}
        return {"float": 0.1} if type_.startswith("f") else {"int": 208}

    return {"grid": [2, 2, 2], "args": [argument(type_) for _, type_ in _signature(path)]}


def launch_description(path: Path) -> dict:
    """A launch file's JSON for a file of the corpus, with each argument's "name" added.

    Files for other targets and versions take the main set's launch, and its names, which Triton
    3.3 does not record.
    """
    main = path.with_name(f"{kernel_name(path)}.{path.name.split('.')[1]}.{MAIN_SET}.ttgir")
    if main.exists():
        description = json.loads(main.with_suffix(".launch.json").read_text())
    else:
        main, description = path, _made_up(path)
    names = [name for name, _ in _signature(main)]
    for name, argument in zip(names, description["args"], strict=True):
        argument["name"] = name
        key = f"{kernel_name(path)}/{name}"
        rule = next(
            (rule for pattern, rule in _CONTENTS.items() if re.fullmatch(pattern, key)), None
        )
        if rule and "buffer" in argument:
            argument["buffer"] |= rule(argument["buffer"]["elements"])
    return description


def corpus_launch(path: Path) -> Launch:
    return Launch.from_json(launch_description(path))


def main_set(corpus: Path, mode: str) -> list[Path]:
    """The 127 kernels for gfx942 on Triton 3.9, in mode "small" or "large"."""
    return sorted(corpus.glob(f"*/*.{mode}.{MAIN_SET}.ttgir"))
