"""Random facts for `--assume`, which one launch meets, often with nothing to spare."""

import re
from random import Random

from tritonir.launches.conditions import Condition

from .launches import Inputs, value_of
from .programs import Program

_GRID = ("grid[0]", "grid[1]", "num_programs(0)", "program_id(0)", "program_id(0)", "program_id(1)")
# The large ones overflow the 64 bits in which a kernel states a fact.
_CONSTANTS = ("2", "3", "7", "16", "1000", "(1 << 31)", "2**40", "2**62", "2**64")


def random_facts(
    program: Program, witness: Inputs, guard: Condition | None, random: Random
) -> tuple[str, ...]:
    """`guard` is what the remarks ask for. A user may vouch for all of it, or for nearly all."""
    source = _Facts(program, witness, random)
    asked = str(guard).split(" and ") if guard else []
    facts = [source.near(clause) for clause in asked if random.random() < 0.85]
    facts += [source.any() for _ in range(random.choice((0, 1) if facts else (1, 2, 3)))]
    true = [fact for fact in facts if value_of(fact, program, witness)]
    return (" and ".join(true),) if true and random.random() < 0.2 else tuple(true)


class _Facts:
    def __init__(self, program: Program, witness: Inputs, random: Random) -> None:
        self.program = program
        self.witness = witness
        self.random = random

    def near(self, clause: str) -> str:
        """The clause, or one that says a little less."""
        choose = self.random.choice
        if self.random.random() < 0.6:
            return clause
        if self.random.random() < 0.3:
            return clause.removeprefix("0 <= ")
        slack = choose((" + 1", " + 16", " * 2", f" + {self.argument()}", f" - {self.argument()}"))
        if re.search(r"<= \d+$", clause):
            return clause + slack
        return clause + choose((" - 1", f" + {self.argument()}", f" - {self.argument()}"))

    def any(self) -> str:
        choose, kind = self.random.choice, self.random.random()
        if kind < 0.15:
            return f"{self.argument()} {choose(('>=', '>', '=='))} {choose(('0', self.argument()))}"
        left = self.number(choose((0, 0, 1, 1, 2, 3)))
        right = self.number(1) if kind < 0.35 else "0"
        gap = value_of(f"{left} - {right}", self.program, self.witness)
        # --assume refuses numbers beyond 2^128.
        if abs(gap) > 2**120 or len(re.findall(r"\*\*|<<", left + right)) > 1:
            return self.any()
        slack = choose((0, 0, 0, 1, 1000))
        operator, excess = choose(
            (("<=", slack), ("<", slack + 1), (">=", -slack), (">", -slack - 1), ("==", 0))
        )
        return f"{left} {operator} {right} + {gap + excess}"

    def argument(self) -> str:
        index = self.random.randrange(len(self.program.scalars))
        if self.random.random() < 0.2:
            return f"arg{len(self.program.pointers) + 2 + index}"
        return self.program.scalars[index].name[1:]

    def number(self, depth: int) -> str:
        choose = self.random.choice
        if depth <= 0:
            return self.argument() if self.random.random() < 0.7 else choose(_GRID)
        left, op = self.number(depth - 1), choose(("+", "-", "*", "*", "//", "%", "min", "max"))
        if self.random.random() < 0.4:
            right = choose(_CONSTANTS)
        else:
            right = self.number(depth - choose((1, 2)))
            right = f"max({right}, 1)" if op in ("//", "%") else right
        return f"{op}({left}, {right})" if op.isalpha() else f"({left} {op} {right})"
