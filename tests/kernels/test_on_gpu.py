import pytest

from testdata.calls import run_natively
from testdata.pipeline import Retargeted
from tools.support.kernel_cases import CASES, unwritten_memory_poisoned

RUNNERS = {"native": run_natively, "retargeted": Retargeted(), "large": Retargeted(large=True)}


@pytest.mark.gpu
@pytest.mark.parametrize("runner", RUNNERS)
@pytest.mark.parametrize("name", CASES)
def test_every_case_matches_numpy(name, runner):
    problem = CASES[name](device="cuda")
    with unwritten_memory_poisoned():
        assert problem.error(RUNNERS[runner]) <= problem.tolerance
