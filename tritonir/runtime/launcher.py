"""Hands a compiled module to Triton's own loader and launcher, in this process."""

from __future__ import annotations

import hashlib
import json
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from triton.compiler.compiler import CompiledKernel

from tritonir.runtime.compiler import CompiledModule
from tritonir.runtime.descriptors import launcher_signature


def load_kernel(compiled: CompiledModule) -> Any:
    """Triton's `CompiledKernel`: `kernel[x, y, z](*arguments)` launches it on the active driver."""
    binary = compiled.artifacts["hsaco" if compiled.target.backend == "hip" else "cubin"]
    digest = hashlib.sha256(binary).hexdigest()
    contents = {**compiled.artifacts, "json": json.dumps({**compiled.metadata, "hash": digest})}
    signature = launcher_signature(compiled.module.kernel)
    source = SimpleNamespace(name=compiled.name, signature=dict(enumerate(signature)))
    with tempfile.TemporaryDirectory(prefix="tritonir-") as folder:
        files = {}
        for extension, content in contents.items():
            path = Path(folder, f"kernel.{extension}")
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            files[path.name] = str(path)
        return CompiledKernel(source, files, digest)
