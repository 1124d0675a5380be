"""Child processes that run Triton, which aborts the process on some bad input.

A worker outlives its job, so that a sweep imports Triton once. Each thread that is compiling
has a worker to itself. A worker leads a process group, so that ptxas and the like end with it.
"""

from __future__ import annotations

import atexit
import contextlib
import math
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from typing import Any

from tritonir.diagnostics import TritonIRError

# The name under which Triton reads our text, and so the one in its messages.
INPUT_NAME = "tritonir-input.mlir"
DEFAULT_TIMEOUT = 300.0
TIMEOUT_VARIABLE = "TRITONIR_COMPILE_TIMEOUT"


class JobFailed(Exception):
    """Triton raised or died. `log` is what it printed meanwhile."""

    def __init__(self, reason: str, log: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.log = log


class JobTimedOut(JobFailed):
    """Triton was stopped at the time limit."""


def time_limit(requested: float | str | None = None) -> float:
    """The seconds that one job may take: those requested, else the environment's or the default."""
    name = TIMEOUT_VARIABLE if requested is None else "the timeout"
    given = (os.environ.get(name) or DEFAULT_TIMEOUT) if requested is None else requested
    with contextlib.suppress(ValueError):
        if (seconds := float(given)) >= 0:
            return seconds or math.inf
    raise TritonIRError(f"{name} is a number of seconds, or 0 for no limit, not {given!r}")


class _Worker:
    def __init__(self) -> None:
        self.log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (closed by stop)
        search_path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path)
        # Nothing is written to this pipe. It closes when this process ends, however that happens.
        watched, held = os.pipe()
        self.lifeline = open(held, "wb")  # noqa: SIM115 (closed by stop)
        with open(watched, "rb"):
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "tritonir.runtime.jobs", str(watched)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self.log,
                env={**os.environ, "PYTHONPATH": search_path},
                pass_fds=[watched],
                process_group=0,
            )
        self.was_killed = False

    def call(self, job: str, arguments: tuple[Any, ...], seconds: float) -> tuple[Any, str]:
        assert self.process.stdin and self.process.stdout
        timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), self._kill)
        timer.daemon = True
        timer.start()
        try:
            pickle.dump((job, arguments, dict(os.environ)), self.process.stdin)
            self.process.stdin.flush()
            result, failure = pickle.load(self.process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            result, failure = None, _cause_of_death(self.process.wait())
        finally:
            timer.cancel()
            timer.join()
        if self.was_killed:
            raise JobTimedOut(f"it was stopped at the time limit of {seconds:g} s", "")
        self.log.seek(0)
        log = self.log.read().decode(errors="replace")
        self.log.seek(0)  # The worker shares this position.
        self.log.truncate()
        if failure is not None:
            raise JobFailed(failure, log)
        return result, log

    def _kill(self) -> None:
        self.was_killed = True
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def stop(self) -> None:
        self._kill()
        with contextlib.suppress(BrokenPipeError), self.lifeline, self.log, self.process:
            pass


def _cause_of_death(status: int) -> str:
    if status < 0:
        return f"Triton crashed ({signal.strsignal(-status)})"
    return f"Triton ended its process with status {status}"


_idle: list[_Worker] = []


def run_job(job: str, *arguments: Any, timeout: float | None = None) -> tuple[Any, str]:
    """Call a function of `jobs.py` in a worker. Gives its result and what it printed."""
    seconds = time_limit(timeout)
    worker = _take_worker()
    try:
        answer = worker.call(job, arguments, seconds)
    except BaseException:  # After a failure or an interrupt its state is anyone's guess.
        worker.stop()
        raise
    _idle.append(worker)
    return answer


def _take_worker() -> _Worker:
    while True:
        try:
            worker = _idle.pop()
        except IndexError:
            return _Worker()
        if worker.process.poll() is None:
            return worker
        worker.stop()


@atexit.register
def _stop_idle_workers() -> None:
    while _idle:
        _idle.pop().stop()


if hasattr(os, "register_at_fork"):  # A forked process must not talk to its parent's workers.
    os.register_at_fork(after_in_child=_idle.clear)
