"""What a proof has found the symbols of the two kernels to stand for."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from tritonir.semantics.terms import Term
from tritonir.validation.proofs.logic.algebra import rebuilt, substituted, unseen
from tritonir.validation.proofs.model.steps import Symbol, lanes

Rule = Callable[[Sequence[Term]], Term]


class Definitions:
    """Call it on a term to put them all in. Define a symbol before reading a term that has it."""

    def __init__(self) -> None:
        self._rules: dict[Hashable, Rule] = {}
        self._read: dict[Term, Term] = {}

    def __call__(self, root: Term) -> Term:
        for term in unseen(root, self._read):
            parts = [self._read[part] for part in term.parts]
            rule = self._rules.get(term.data) if term.kind in ("unknown", "variable") else None
            self._read[term] = rule(parts) if rule else rebuilt(term, parts)
        return self._read[root]

    def define(self, symbol: Symbol, element: Term) -> None:
        own = lanes(symbol.shape)
        self.define_by(symbol, lambda at: substituted(element, dict(zip(own, at, strict=True))))

    def define_by(self, name: Hashable, rule: Rule) -> None:
        self._rules[name] = rule

    def checkpoint(self) -> Callable[[], None]:
        """Gives a function that forgets all that is defined from now on."""
        rules, read = dict(self._rules), dict(self._read)

        def restore() -> None:
            self._rules, self._read = rules, read

        return restore
