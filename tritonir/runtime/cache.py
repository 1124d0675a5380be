"""Results kept on disk: those of worker jobs if TRITONIR_CACHE names a folder, and proofs."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import json
import os
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tritonir.runtime.installed import file_stamp, own_identity, triton_identity
from tritonir.runtime.worker import run_job

# Triton's compiler reads variables that begin like this.
_SETTINGS = ("TRITON_", "AMDGCN_", "LLVM_", "MLIR_", "NVPTX_", "PTXAS_", "DISABLE_", "USE_")


def cached_job(job: str, *arguments: Any, timeout: float | None = None) -> tuple[Any, str]:
    """`run_job`, unless this code and this Triton have done it before. Failures are not kept."""
    folder = os.environ.get("TRITONIR_CACHE")
    if not folder:
        return run_job(job, *arguments, timeout=timeout)
    settings = sorted(item for item in os.environ.items() if item[0].startswith(_SETTINGS))
    tools = [file_stamp(value) for _, value in settings]  # such as TRITON_PTXAS_PATH
    key = repr((triton_identity(), settings, tools, job, arguments))
    result, log = remembered(folder, key, lambda: run_job(job, *arguments, timeout=timeout))
    return result, log


def remembered(folder: str | Path, key: str, compute: Callable[[], Any]) -> Any:
    """What `compute` gives, as plain data, or gave for this key in this very tritonir."""
    path = Path(folder, hashlib.sha256((own_identity() + key).encode()).hexdigest() + ".json.z")
    with contextlib.suppress(OSError, ValueError, zlib.error):
        return json.loads(zlib.decompress(path.read_bytes()), object_hook=_decode_bytes)
    answer = compute()
    with contextlib.suppress(OSError):  # A cache that cannot be written costs only time.
        _store(path, zlib.compress(json.dumps(answer, default=_encode_bytes).encode(), 1))
    return answer


def _store(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        file.write(content)
    os.replace(file.name, path)


def _encode_bytes(content: bytes) -> dict[str, str]:
    return {"base64": base64.b64encode(content).decode()}


def _decode_bytes(entry: dict[str, Any]) -> Any:
    return base64.b64decode(entry["base64"]) if entry.keys() == {"base64"} else entry
