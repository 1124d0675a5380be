"""What the pass decided for one access. The rewrite, the remark and the summary all read it."""

from __future__ import annotations

from typing import NamedTuple

from tritonir.launches.polynomials import Polynomial
from tritonir.analysis.addresses.splits import Split


class Convert(NamedTuple):
    """`reason` is one word and `grounds` a phrase.

    `needs` is all that it asks of the launch, and `clauses` the short form of what is unproved.
    """

    split: Split
    reason: str
    grounds: str
    needs: tuple[Polynomial, ...] = ()
    clauses: tuple[Polynomial, ...] = ()


class Leave(NamedTuple):
    """`option` is the pass option that would convert the access, if there is one."""

    reason: str
    why: str
    fix: str | None = None
    blame: str | None = None
    option: str | None = None
