"""A quick sample of `tools.fuzzing.random_kernels`, and proof that it can see a miscompile."""

import subprocess
import sys
from pathlib import Path

import pytest

from tools.fuzzing.kernels.routes import try_seed

ROOT = Path(__file__).parent.parent
WITHOUT_ELEMENT_ORDER = """
from tools.fuzzing.kernels.routes import try_seed
from tritonir.transforms import lift_to_ttir

lift_to_ttir.fix_element_order = lambda function: None
print(*(outcome.verdict for outcome in try_seed(18, "emulator", 10)))
"""


@pytest.mark.parametrize("device", ["emulator", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("seed", range(100, 115))
def test_a_random_program_agrees_with_numpy(seed, device):
    pytest.importorskip("triton")
    assert [outcome.verdict for outcome in try_seed(seed, device, 2)] == ["agrees"] * 2


def test_a_lift_that_reorders_elements_is_caught(triton_env):
    command = [sys.executable, "-c", WITHOUT_ELEMENT_ORDER]
    assert b"differs" in subprocess.check_output(command, env=triton_env("3.6"), cwd=ROOT)
