"""A seed's program: its source, its launch, and the memory that it must leave."""

import runpy
import tempfile
import warnings
from functools import cached_property
from pathlib import Path

import numpy as np

import tritonir
from tools.fuzzing.kernels import memory, numpy_language, tiles
from tools.fuzzing.kernels.writer import Writer

_HEADER = "import triton\nimport triton.language as tl\n\n\n@triton.jit\n"


class Program:
    def __init__(self, seed):
        writer = Writer(seed)
        for _ in range(writer.choose(1, 1, 2)):
            is_matrix = writer.chance(0.25)
            sizes = (writer.choose(16, 32, 64), writer.choose(16, 32, 64))
            shape = sizes if is_matrix else tiles.random_shape(writer)
            depth = writer.choose(1, 2, 2, 3, 3)
            memory.write(writer, tiles.tile(writer, shape, tiles.random_dtype(writer), depth))
        self.grid, self.scalars, self.buffers = writer.grid, writer.scalars, writer.buffers()
        self.options = {
            "num_warps": writer.choose(1, 2, 4, 4, 8),
            "num_stages": writer.choose(1, 2, 3),
        }
        self.source = "\n".join([f"def kernel({', '.join(self._arguments())}):", *writer.lines, ""])
        self._texts = {}

    def __str__(self):
        sizes = {name: f"{len(b.storage)} from {b.start}" for name, b in self.buffers.items()}
        return f"{self.source}# grid {self.grid}, {self.options}\n# {self.scalars}\n# {sizes}"

    @property
    def reads_below_start(self):
        return any(buffer.start for buffer in self.buffers.values())

    def _arguments(self):
        views = {name: each.storage.copy()[each.start :] for name, each in self.buffers.items()}
        return views | self.scalars

    @cached_property
    def expected(self):
        storages = {name: buffer.storage.copy() for name, buffer in self.buffers.items()}
        arguments = {
            name: np.uint64(value) if value >= 2**63 else np.int32(value)
            for name, value in self.scalars.items()
        }
        for name, storage in storages.items():
            arguments[name] = numpy_language.Pointer(storage, self.buffers[name].start)
        scope = {"tl": numpy_language}
        exec(self.source, scope)
        numpy_language.launch(scope["kernel"], self.grid, arguments)
        return storages

    @property
    def elements_changed(self):
        pairs = ((self.expected[name], each.storage) for name, each in self.buffers.items())
        return sum(int((after != before).sum()) for after, before in pairs)

    def ttgir(self, target):
        """What the installed Triton makes of it, as a new module each time."""
        if target not in self._texts:
            with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
                path = Path(folder, "kernel.py")
                path.write_text(_HEADER + self.source, encoding="utf-8")
                kernel = runpy.run_path(str(path))["kernel"]
                module = tritonir.to_ttgir(kernel, target, **self._arguments(), **self.options)
            self._texts[target] = str(module), module.version
        text, version = self._texts[target]
        return tritonir.parse(text, filename=f"kernel.{target}.ttgir", version=version)

    def difference(self, module, device):
        """Runs a module made from it, and describes the first buffer that differs from NumPy's."""
        arguments, kernel = self._arguments(), module.kernel
        names = map(kernel.argument_name, range(len(kernel.arguments)))
        tritonir.run(module, tritonir.Launch.of(self.grid, *map(arguments.get, names)), device)
        for name, expected in self.expected.items():
            actual = arguments[name].base
            if len(wrong := np.flatnonzero(actual != expected)):
                first = wrong[0]
                values = f"{actual[first]}, not {expected[first]}"
                return f"{len(wrong)} elements differ; {name}[{first}] is {values}"
        return None
