"""From Triton's source of a kernel to its TTIR, and from changed TTIR back to a source."""

from __future__ import annotations

import hashlib
from typing import Any

from triton import knobs
from triton.compiler.compiler import ASTSource, make_backend

from tritonir.runtime.acceleration.host import Request, Unsuited
from tritonir.runtime.bindings import new_context, parse_module


class Rewritten(ASTSource):  # type: ignore[misc]
    """It has the original's signature, so that every launcher takes it in the original's place."""

    def __init__(self, original: Any, text: str) -> None:
        self.__dict__.update(vars(original))
        self._text = text

    def hash(self) -> str:
        return hashlib.sha256(f"{self.signature}{self._text}".encode()).hexdigest()

    def make_ir(self, *arguments: Any) -> Any:
        return parse_module(self._text, arguments[-1])


def check_is_plain(options: dict[str, Any]) -> None:
    """A variant would lose or repeat what these do to the stock kernel."""
    if knobs.compilation.override or options.get("ir_override"):
        raise Unsuited("its IR is overridden")
    if knobs.runtime.add_stages_inspection_hook or options.get("instrumentation_mode"):
        raise Unsuited("a stage hook or instrumentation is on")


def make_ttir(request: Request) -> str:
    source, target, requested = request
    backend = make_backend(target)
    options, context = backend.parse_options(dict(requested)), new_context(backend)
    functions, stages = backend.get_codegen_implementation(options), dict[str, Any]()
    module = source.make_ir(target, options, functions, backend.get_module_map(), context)
    backend.add_stages(stages, options, source.language)
    return str(stages["ttir"](module, {}))
