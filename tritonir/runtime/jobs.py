"""The program that a worker runs: it reads jobs from stdin and answers on stdout."""

from __future__ import annotations

import contextlib
import fcntl
import os
import pickle
import resource
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from typing import Any

import triton
from triton.backends import compiler as backend_base

from tritonir.runtime.bindings import backend_for, new_context, parse_module

TritonTarget = tuple[str, str | int, int]


def compile_text(
    text: str,
    form: str,
    target: TritonTarget,
    requested: dict[str, Any],
    until: str,
    keep_reductions: bool = False,
) -> dict[str, Any]:
    """Run Triton's stages up to the one named `until`. `form` is "ttir", "gluon" or "ttgir"."""
    if keep_reductions:
        from unittest import mock

        with mock.patch("triton._C.libtriton.passes.ttgpuir.add_optimize_thread_locality"):
            return compile_text(text, form, target, requested, until)
    backend = backend_for(*target)
    options = _checked_options(backend, requested)
    context = new_context(backend)
    module = parse_module(text, context)
    metadata = {**vars(options), "target": backend.target, "triton_version": triton.__version__}
    stages = _stages(backend, options, form)
    artifacts: dict[str, Any] = {}
    if form == "ttgir":
        artifacts["ttgir"] = text
        if hasattr(module, "get_tensordesc_metadata"):
            metadata["tensordesc_meta"] = module.get_tensordesc_metadata()
        del stages["ttir"], stages["ttgir"]
    elif form == "ttir" and target[0] == "hip":
        from tritonir.runtime.amd_stages import plain_ttgir_stage

        stages["ttgir"] = plain_ttgir_stage(backend.make_ttgir, options)
    for name, stage in stages.items():
        if until in artifacts:
            break
        module = stage(module, metadata)
        artifacts[name] = module if isinstance(module, bytes) else str(module)
    return {"artifacts": artifacts, "metadata": {**metadata, "target": vars(backend.target)}}


def _checked_options(backend: Any, requested: dict[str, Any]) -> Any:
    """Triton itself ignores an unknown option, and hands LLVM a word where it wants a number."""
    defaults = vars(backend.parse_options({}))
    for name, value in requested.items():
        if name not in defaults:
            raise ValueError(f"the {backend.target.backend} back end has no option {name!r}")
        if isinstance(defaults[name], int) and not isinstance(value, int):
            raise ValueError(f"{name} takes a value such as {defaults[name]}, not {value!r}")
    return backend.parse_options(dict(requested))


def _stages(backend: Any, options: Any, form: str) -> dict[str, Any]:
    stages: dict[str, Any] = {}
    if hasattr(backend_base, "Language"):
        languages = backend_base.Language
        backend.add_stages(
            stages, options, languages.GLUON if form == "gluon" else languages.TRITON
        )
        stages.pop("glir", None)  # It only saves the source.
    else:  # 3.3
        backend.add_stages(stages, options)
    return stages


def convert_text(text: str, target: TritonTarget, convert: bool = True) -> str:
    """Run Triton's own buffer-op passes on TTGIR."""
    from tritonir.runtime.amd_stages import finish_ttgir

    module = parse_module(text, new_context(backend_for(*target)))
    return str(finish_ttgir(module, str(target[1]), convert=convert))


def disassemble(cubin: bytes, with_lines: bool = False) -> str:
    """The SASS of a CUDA binary."""
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(cubin)
        file.flush()
        command = [triton.knobs.nvidia.nvdisasm.path, "--print-code", file.name]
        command += ["--print-line-info-inline"] * with_lines
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


JOBS: dict[str, Callable[..., Any]] = {
    job.__name__: job for job in (compile_text, convert_text, disassemble)
}


def _answer(job: str, arguments: tuple[Any, ...], environment: dict[str, str]) -> tuple[Any, Any]:
    """The job's result and None, or None and what went wrong."""
    os.environ.clear()
    # Only ptxas's report says how many registers a kernel has and spills.
    os.environ.update(environment, TRITON_DUMP_PTXAS_LOG="1")
    try:
        return JOBS[job](*arguments), None
    except Exception as error:
        return None, str(error) or type(error).__name__
    finally:
        sys.stdout.flush()


def _end_with_parent(lifeline: int) -> None:
    """Linux kills this process group when the pipe closes, even while Triton holds the GIL."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    with contextlib.suppress(BlockingIOError):
        os.read(lifeline, 1)
        sys.exit()  # It closed while Triton was being imported.


def _serve() -> None:
    _end_with_parent(int(sys.argv[1]))
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Triton prints to both.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    warnings.simplefilter("ignore")
    with contextlib.suppress(EOFError):  # The parent has gone.
        while True:
            pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), answers)
            answers.flush()


if __name__ == "__main__":
    _serve()
