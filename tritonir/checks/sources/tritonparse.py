"""tritonparse's logs: one JSON object a line, plain or in gzip members or zstd frames."""

from __future__ import annotations

import ast
import gzip
import hashlib
import io
import json
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import IO, Any

from tritonir.checks.sources.jobs import Job, Logged, Skipped

_SUFFIXES = (".ttgir", ".ttir", ".amdgcn")
_MOST_LINE_BYTES = 256 << 20


def is_log(name: str) -> bool:
    return re.search(r"\.ndjson(\.gz|\.zst)?$", name) is not None


def jobs_in_log(path: str) -> Iterator[Job | Skipped]:
    """Each distinct launch, and each kernel that has none."""
    kernels: dict[str, tuple[str, Logged]] = {}
    launches: dict[str, dict[bytes, Mapping[str, Any]]] = {}
    for number, line in enumerate(_lines(path), 1):
        if isinstance(line, Skipped):
            yield line
            continue
        try:
            event = json.loads(line) if line.strip() else {}
            if event.get("event_type") == "compilation":
                metadata = event["payload"]["metadata"]
                name = f"{path}[{metadata['name']}]"
                kernels.setdefault(metadata["hash"], (name, _kernel(event["payload"])))
            elif event.get("event_type") == "launch" and (launch := _launch(event)):
                own = launches.setdefault(event["compilation_metadata"]["hash"], {})
                own.setdefault(_identity(launch), launch)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            fault = (
                "not JSON" if isinstance(error, ValueError) else "not an event of tritonparse 0.6"
            )
            yield Skipped(f"{path}:{number}", f"this line is {fault}")
    for key, (name, kernel) in kernels.items():
        if kernel.texts.keys().isdisjoint(_SUFFIXES[:2]):
            yield Skipped(name, "the log holds no IR for it")
        else:
            jobs = [Job(name, launch, kernel) for launch in launches.get(key, {}).values()]
            yield from jobs or [Job(name, None, kernel)]
    if orphans := launches.keys() - kernels.keys():
        yield Skipped(path, f"it has launches of {len(orphans)} kernels whose compilation it lacks")


def _lines(path: str) -> Iterator[bytes | Skipped]:
    import zstandard

    try:
        with open(path, "rb") as file:
            stream: IO[bytes] | gzip.GzipFile = file
            if file.peek(2).startswith(b"\x1f\x8b"):
                stream = gzip.GzipFile(fileobj=file)
            elif file.peek(4).startswith(zstandard.FRAME_HEADER):
                frames = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
                stream = io.BufferedReader(frames)
            while line := stream.readline(_MOST_LINE_BYTES):
                if len(line) == _MOST_LINE_BYTES:
                    yield Skipped(path, "it has a line of over 256 MiB, and was read up to there")
                    return
                yield line
    except (OSError, EOFError, zlib.error, zstandard.ZstdError) as error:
        yield Skipped(
            path, f"cannot read it to the end: {getattr(error, 'strerror', None) or error}"
        )


def _kernel(payload: Mapping[str, Any]) -> Logged:
    """In place of a file that is too large, a log has a remark in angle brackets."""
    files = ((os.path.splitext(name)[1], text) for name, text in payload["file_content"].items())
    kept = {end: text for end, text in files if end in _SUFFIXES and not text.startswith("<")}
    metadata = {key: payload["metadata"].get(key) for key in ("triton_version", "shared")}
    return Logged.of(kept, metadata)


def _identity(launch: Mapping[str, Any]) -> bytes:
    """A float, such as a learning rate, may change at every step and moves no address."""
    kept = {name: each for name, each in launch["args"].items() if not isinstance(each, float)}
    return hashlib.sha256(json.dumps([launch["grid"], kept]).encode()).digest()


def _launch(event: Mapping[str, Any]) -> dict[str, Any] | None:
    """As a launch file. None during the capture of a CUDA graph, when no arguments are logged."""
    logged = event.get("extracted_inductor_args") or event.get("extracted_args")
    if not logged or "_note" in logged:
        return None
    entries: dict[str, Any] = {}
    storages: dict[int, tuple[str, dict[str, Any], int]] = {}
    for name, argument in logged.items():
        if argument["type"] == "tensor":
            entries[name] = {"buffer": _buffer(name, argument, storages)}
        elif argument["type"] == "TensorDescriptor":
            window = {key: argument[key] for key in ("shape", "strides", "padding")}
            entries[name] = {
                "buffer": _buffer(name, argument["base"], storages),
                "descriptor": window,
            }
        elif argument["type"] == "tuple":
            with suppress(ValueError, SyntaxError):
                entries[name] = json.loads(json.dumps(ast.literal_eval(argument["repr"])))
        else:
            entries[name] = argument.get("value")
    return {"grid": event["grid"], "args": entries}


def _buffer(
    name: str, tensor: Mapping[str, Any], storages: dict[int, tuple[str, dict[str, Any], int]]
) -> dict[str, Any]:
    """A storage's size is not logged, so it ends where the last of its views does."""
    start, width = tensor["storage_offset"], tensor["element_size"]
    steps = zip(tensor["shape"], tensor["stride"], strict=True)
    end = start + (sum((size - 1) * step for size, step in steps) + 1 if tensor["numel"] else 0)
    own = {"dtype": tensor["dtype"], "start": start}
    address = int(tensor["data_ptr"], 16) - start * width
    if address not in storages or not tensor["numel"]:
        own["elements"] = end
        storages.setdefault(address, (name, own, width))
        return own
    first, entry, unit = storages[address]
    entry["elements"] = max(entry["elements"], -(-end * width // unit))
    return {"view_of": first, **own}
