"""Imports point one way, and only the runtime knows Triton."""

import ast
import subprocess
import sys
from functools import cache
from pathlib import Path

import networkx

import tritonir
import tritonir.ir

PACKAGE = Path(tritonir.__file__).parent
LAYERS = [
    *("_version", "diagnostics", "ir", "dialects", "semantics", "syntax", "rewrite", "targets"),
    *("layouts", "launches", "analysis", "transforms", "interpreter", "validation", "emulator"),
    *("runtime", "checks", "differences", "view", "cli", "__main__"),
]
SYNTAX_FOLDERS = ["text", "formats", "verifier", "printer", "reader"]


@cache
def imports_of(path):
    """Those inside functions and under TYPE_CHECKING too."""
    return list(_imports_of(path))


def _imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path}: a relative import would escape this check"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def files_by_layer():
    for path in sorted(PACKAGE.rglob("*.py")):
        if path != PACKAGE / "__init__.py":
            yield path.relative_to(PACKAGE).parts[0].removesuffix(".py"), path


def test_a_layer_imports_only_those_before_it():
    wrong = [
        f"{path.relative_to(PACKAGE)} imports {'.'.join(name)}"
        for layer, path in files_by_layer()
        for name in imports_of(path)
        if name[0] == "tritonir" and not set(name[1:2]) & set(LAYERS[: LAYERS.index(layer) + 1])
    ]
    assert wrong == []


def import_graph():
    modules = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for _, path in files_by_layer()
    }
    graph = networkx.DiGraph()
    for module, path in modules.items():
        for name in imports_of(path):
            # `from a import b` names the module a.b or, if there is none, the module a.
            targets = [each for each in (".".join(name), ".".join(name[:-1])) if each in modules]
            graph.add_edges_from((module, target) for target in targets[:1])
    return graph


def test_no_modules_import_each_other_in_a_circle():
    groups = networkx.strongly_connected_components(import_graph())
    assert [group for group in groups if len(group) > 1] == []


def test_a_folder_of_syntax_imports_only_those_before_it():
    def rank(module):
        folder = module.removeprefix("tritonir.syntax.").partition(".")[0]
        return SYNTAX_FOLDERS.index(folder) if folder in SYNTAX_FOLDERS else len(SYNTAX_FOLDERS)

    edges = [edge for edge in import_graph().edges if edge[1].startswith("tritonir.syntax")]
    assert edges and [(user, used) for user, used in edges if rank(used) > rank(user)] == []


def test_only_the_runtime_imports_triton():
    users = {
        layer
        for layer, path in files_by_layer()
        for name in imports_of(path)
        if name[0] == "triton"
    }
    assert users == {"runtime"}


def test_the_plugins_use_the_public_api_alone():
    public = {("tritonir", name) for name in tritonir.__all__}
    public |= {("tritonir", "ir", name) for name in tritonir.ir.__all__}
    used = {
        tuple(name)
        for path in (PACKAGE.parent / "passes").glob("*.py")
        for name in imports_of(path)
    }
    ours = {name for name in used if name[0] == "tritonir" and len(name) > 1}
    assert ours and ours <= public


def test_every_name_in_the_stub_is_public_and_exists():
    listed = {name[-1] for name in imports_of(PACKAGE / "__init__.pyi")}
    assert listed == {*tritonir.__all__, "__version__"}
    assert [name for name in tritonir.__all__ if getattr(tritonir, name, None) is None] == []


def test_the_main_job_loads_no_heavy_package(testdata):
    script = (
        "import sys, tritonir; tritonir.run_passes(tritonir.load(sys.argv[1]), 'buffer-ops');"
        "print(*{'numpy', 'networkx', 'rich', 'triton'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, testdata / "matmul.ttgir"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "\n"
