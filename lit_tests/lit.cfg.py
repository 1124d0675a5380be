"""Run with `lit lit_tests`."""

# lit defines `config` before it runs this file.
# ruff: noqa: F821

from pathlib import Path

from tritonir import configure_lit

ROOT = Path(__file__).resolve().parent.parent

configure_lit(config)
config.test_source_root = str(ROOT / "lit_tests")
config.test_exec_root = str(ROOT / "build" / "lit")
config.substitutions += [(f"%{name}", f'"{ROOT / name}"') for name in ("passes", "testdata")]
