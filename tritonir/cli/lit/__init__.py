"""A lit configuration for tests of passes, in this project or in any other."""

from __future__ import annotations

import importlib.util
import os
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Any

from tritonir.diagnostics import TritonIRError

_PASSED_ON = ("PYTHONPATH", "TRITONIR_CACHE", "TRITONIR_TRACEBACK")


def configure_lit(config: Any) -> None:
    """Call it from a `lit.cfg.py`. FileCheck comes from Triton's wheel, or else from the PATH."""
    import lit.formats

    triton = importlib.util.find_spec("triton")
    folders = [*((triton and triton.submodule_search_locations) or []), *os.get_exec_path()]
    filecheck = shutil.which("FileCheck", path=os.pathsep.join(folders))
    if filecheck is None:
        raise TritonIRError("there is no FileCheck: install Triton, whose wheel has it, or LLVM")
    wrapper = Path(__file__).with_name("filecheck.py")
    config.name = "tritonir"
    config.test_format = lit.formats.ShTest(execute_external=False)
    config.suffixes = [".mlir", ".ttgir", ".ttir", ".test"]
    config.excludes = ["Inputs", "Output"]
    config.substitutions += [
        (r"(?<![\w/])FileCheck(?=\s)", f'"{sys.executable}" -S "{wrapper}" "{filecheck}"'),
        ("%python", f'"{sys.executable}"'),
    ]
    search_path = [sysconfig.get_path("scripts"), config.environment["PATH"]]
    config.environment["PATH"] = os.pathsep.join(search_path)
    config.environment.update({name: os.environ[name] for name in _PASSED_ON if name in os.environ})
