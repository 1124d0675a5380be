"""Finds passes by name: built in, in a plugin file, or installed under an entry point."""

from __future__ import annotations

import contextlib
import importlib
import os
import re
import sys
from collections.abc import Iterator
from types import ModuleType

from tritonir.diagnostics import Diagnostic, TritonIRError
from tritonir.transforms.framework.base import Pass
from tritonir.transforms.framework.failures import reported
from tritonir.transforms.framework.options import PipelineError, configure

ENTRY_POINT_GROUP = "tritonir.passes"

# Imported only when asked for, since some need numpy.
BUILT_IN = {
    "accelerate": "accelerate:Accelerate",
    "fold-arguments": "accelerate:FoldArguments",
    "narrow": "accelerate:Narrow",
    "align": "accelerate:Align",
    "unmask": "accelerate:Unmask",
    "multiply-to-divide": "accelerate:MultiplyToDivide",
    "buffer-ops": "addressing.buffer_ops:BufferOps",
    "rebase-pointers": "addressing.rebase_pointers:RebasePointers",
    "scalar-loads": "addressing.scalar_loads:ScalarLoads",
    "lower-buffer-ops": "addressing.lower_buffer_ops:LowerBufferOps",
    "lift-to-ttir": "lift_to_ttir:LiftToTTIR",
    "optimize-swizzle": "layout.optimize_swizzle:OptimizeSwizzle",
    "fold": "cleanup.fold:Fold",
    "cse": "cleanup.cse:CSE",
    "dce": "cleanup.dce:DCE",
    "print-analysis": "print_analysis:PrintAnalysis",
}
# A plugin may take any other name, so that a new built-in pass breaks none.
_RESERVED = (
    *("buffer-ops", "rebase-pointers", "lower-buffer-ops", "lift-to-ttir", "optimize-swizzle"),
    *("cse", "dce"),
)

_PASS_NAME = r"[A-Za-z][\w-]*"
_PIPELINE_ENTRY = (
    r"""\s*(?:--?)?([\w.-]+)\s*(?:\{([^{}]*)\}|="([^"]*)"|='([^']*)'|=([^\s,]*))?\s*,?"""
)
_MODULE_ANCHOR = r"(?s)\s*(?:builtin\.module|any)\s*\((.*)\)\s*"


class PassRegistry:
    """The passes that a command line or a pipeline can name."""

    def __init__(self) -> None:
        self._plugins: dict[str, type[Pass]] = {}
        self._files: set[str] = set()
        self._searched_installed = False
        self.warnings: list[Diagnostic] = []
        """One for each installed plugin that failed to load."""

    def load_plugin(self, path: str | os.PathLike[str]) -> None:
        """Run a Python file, and register each named `Pass` subclass that it defines."""
        filename = os.fspath(path)
        if os.path.realpath(filename) not in self._files:
            self._add_module(import_file(filename), filename)
            self._files.add(os.path.realpath(filename))

    def find(self, name: str) -> type[Pass] | None:
        if name in BUILT_IN and name not in self._plugins:
            module, class_name = BUILT_IN[name].split(":")
            home = importlib.import_module(f"tritonir.transforms.{module}")
            found: type[Pass] = getattr(home, class_name)
            return found
        if name not in self._plugins:
            self._load_installed()
        return self._plugins.get(name)

    def is_loaded(self, name: str) -> bool:
        """Whether a plugin loaded so far has this name."""
        return name in self._plugins

    def names(self) -> list[str]:
        self._load_installed()
        return list(BUILT_IN | self._plugins)

    def create(self, name: str, options: str = "") -> Pass:
        """`create("buffer-ops", "guard=launch")`."""
        pass_class = self.find(name)
        if pass_class is None:
            raise PipelineError(f"there is no pass '{name}'; there are {', '.join(self.names())}")
        with reported(f"pass '{name}' could not be set up"):
            return configure(pass_class, options)

    def parse_pipeline(self, text: str) -> list[Pass]:
        """Read `builtin.module(buffer-ops{guard=launch},cse)`. The wrapper is optional."""
        return [self.create(name, options) for name, options in _pipeline_entries(text)]

    def _add_module(self, module: ModuleType, origin: str) -> None:
        found = [
            item
            for item in vars(module).values()
            if _is_named_pass(item) and not item.__module__.startswith("tritonir.transforms.")
        ]
        if not found:
            message = "the plugin defines no pass: a subclass of tritonir.Pass with a `name`"
            raise TritonIRError(Diagnostic(message, origin))
        for pass_class in found:
            self._add(pass_class, origin)

    def _add(self, pass_class: type[Pass], origin: str) -> None:
        name = pass_class.name
        if not re.fullmatch(_PASS_NAME, name):
            raise TritonIRError(Diagnostic(f"'{name}' cannot be a flag, as a pass's name", origin))
        if name in _RESERVED or self._plugins.setdefault(name, pass_class) is not pass_class:
            raise TritonIRError(Diagnostic(f"there is already a pass named '{name}'", origin))

    def _load_installed(self) -> None:
        if self._searched_installed:
            return
        self._searched_installed = True
        from importlib.metadata import entry_points

        for entry in entry_points(group=ENTRY_POINT_GROUP):
            origin = f"entry point {entry.name} = {entry.value}"
            try:
                with reported(f"cannot load the {origin}"):
                    self._add_installed(entry.load(), origin)
            except TritonIRError as error:
                # One broken package must not take --help and the other plugins with it.
                self.warnings.append(error.diagnostic._replace(severity="warning"))

    def _add_installed(self, loaded: object, origin: str) -> None:
        if isinstance(loaded, ModuleType):
            self._add_module(loaded, origin)
        elif isinstance(loaded, type) and _is_named_pass(loaded):
            self._add(loaded, origin)
        else:
            raise TritonIRError(Diagnostic("it is neither a module nor a named pass", origin))


def _is_named_pass(item: object) -> bool:
    return (
        isinstance(item, type)
        and issubclass(item, Pass)
        and isinstance(getattr(item, "name", None), str)
    )


def import_file(filename: str) -> ModuleType:
    try:
        with open(filename, "rb") as stream:
            source = stream.read()
    except OSError as error:
        message = f"cannot read the plugin: {error.strerror}"
        raise TritonIRError(Diagnostic(message, filename)) from error
    if b"\0" in source:
        raise TritonIRError(Diagnostic("a plugin must be Python source in UTF-8", filename))
    module = ModuleType(f"_tritonir_plugin_{len(sys.modules)}")
    module.__file__ = filename
    sys.modules[module.__name__] = module  # Dataclasses look their module up.
    with reported("cannot load the plugin"), _importing_from(os.path.dirname(filename)):
        exec(compile(source, filename, "exec", dont_inherit=True), vars(module))
    return module


@contextlib.contextmanager
def _importing_from(folder: str) -> Iterator[None]:
    """Let a plugin import the files beside it, as a script can."""
    entry = os.path.abspath(folder)
    sys.path.append(entry)
    try:
        yield
    finally:
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(entry)]


def _pipeline_entries(text: str) -> Iterator[tuple[str, str]]:
    anchored = re.fullmatch(_MODULE_ANCHOR, text)
    rest = (anchored[1] if anchored else text).strip()
    while rest:
        match = re.match(_PIPELINE_ENTRY, rest)
        if match is None:
            raise PipelineError(
                f"cannot read the pipeline at '{rest}'; write it as "
                "builtin.module(buffer-ops{guard=launch},cse)"
            )
        rest = rest[match.end() :]
        if rest.startswith("("):
            raise PipelineError(f"passes run on the whole module: remove '{match[1]}(...)'")
        yield match[1], "".join(group or "" for group in match.groups()[1:])
