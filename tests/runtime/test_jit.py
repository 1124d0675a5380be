"""Runs the JIT's scenarios in each Triton, in a process that has the stand-in HIP library."""

import subprocess
import sys
from pathlib import Path

import pytest

SCENARIOS = Path(__file__).with_name("jit_scenarios.py")
# The releases between the oldest and the newest run what depends on Triton's insides.
ESSENTIALS = "cache_keys or fails_the_condition or queued or preload or compiles_it_once"


@pytest.mark.parametrize(
    ("version", "selection"),
    [("installed", ""), ("3.6", ""), ("3.7", ESSENTIALS), ("3.8", ESSENTIALS)],
)
def test_scenarios(stand_in_env, version, selection):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", selection]
    run = subprocess.run(
        [*command, SCENARIOS], env=stand_in_env(version), capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.parametrize("version", ["installed", "3.6"])
def test_acceleration_scenarios(stand_in_env, version):
    scenarios = SCENARIOS.with_name("acceleration_scenarios.py")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", scenarios]
    run = subprocess.run(command, env=stand_in_env(version), capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
