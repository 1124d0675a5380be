"""Talks to Z3 in SMT-LIB, which is several times as fast as building its terms from Python."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from time import thread_time

import z3

_VALUE = re.compile(r"\((\w+) (\(- )?(\d+)")


class OutOfTime(Exception):
    pass


class Session:
    """`deadline` is in CPU time, and Z3 counts its own steps, so a busy machine answers alike."""

    def __init__(self, deadline: float, *, has_cores: bool = False) -> None:
        self.deadline, self._context = deadline, z3.Context()
        self.run("(set-option :produce-unsat-cores true)" * has_cores)

    def check_time(self) -> None:
        if thread_time() > self.deadline:
            raise OutOfTime

    def run(self, commands: str) -> str:
        return str(z3.Z3_eval_smtlib2_string(self._context.ref(), commands))

    @contextmanager
    def scope(self) -> Iterator[None]:
        self.run("(push)")
        try:
            yield
        finally:
            self.run("(pop)")

    def check(self, steps: int, flags: Iterable[str] = ()) -> str:
        """sat, unsat or unknown."""
        self.check_time()
        milliseconds = int(min(self.deadline - thread_time() + 1, 1e6) * 1e3)
        limits = f"(set-option :rlimit {steps})(set-option :timeout {milliseconds})"
        try:
            return self.run(f"{limits}(check-sat-assuming ({' '.join(flags)}))").strip()
        except z3.Z3Exception:  # It says so when it meets a limit outside the search itself.
            return "unknown"
        finally:
            self.run("(set-option :rlimit 0)")

    @property
    def steps_taken(self) -> int:
        return int(self.run("(get-info :rlimit)").strip("()\n").split()[-1])

    def values(self, names: list[str]) -> dict[str, int]:
        text = self.run(f"(get-value ({' '.join(names)}))") if names else ""
        return {
            name: int(digits) * (-1 if minus else 1) for name, minus, digits in _VALUE.findall(text)
        }

    def core(self) -> set[str]:
        return set(re.findall(r"\w+", self.run("(get-unsat-core)")))
