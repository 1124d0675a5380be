"""`--prove`: a pass whose rewrite is used only if it is proved."""

from __future__ import annotations

from collections.abc import Iterable

from tritonir import syntax
from tritonir.diagnostics import declare_rules
from tritonir.ir import Module
from tritonir.runtime.proving import prove
from tritonir.transforms.framework.base import Pass, PassContext
from tritonir.validation.proofs.verdicts import Proof

declare_rules(
    "--prove",
    {
        "proved": "The pass's rewrite does what the kernel did, on every legal launch.",
        "refuted": "A launch was run on which the pass's rewrite differs, so it is not used.",
        "unknown": "The pass's rewrite was neither proved nor refuted, so it is not used.",
    },
)


class Proved(Pass):
    """`proof` is the verdict on its last run."""

    def __init__(self, inner: Pass) -> None:
        self.inner, self.name = inner, inner.name  # type: ignore[misc]
        self.proof: Proof | None = None

    def run(self, module: Module, context: PassContext) -> None:
        before = _as_printed(module, module.filename)
        remarks, summaries = len(context.remarks), len(context.summaries)
        context.is_proving = True
        self.inner.run(module, context)
        context.bind_conditions()
        syntax.verify(module)
        after = _as_printed(module, f"<after {self.name}>")
        proof = self.proof = prove(before, after, assume=context.assumptions)
        if not proof:
            del context.remarks[remarks:], context.summaries[summaries:]
            _restore(module, before)
        said = f"the rewrite of {self.name} is proved" if proof else refusal(self.name, proof)
        for kernel in [function for function in module.functions if function.is_public][:1]:
            context.remarks.append(self.remark(kernel.op, "note", said, reason=proof.verdict))

    @property
    def summary(self) -> str:
        if self.proof:
            return f"{self.name}: proved; tritonir-prove lists what that assumes"
        return f"{self.name}: {self.proof}\n{self.name}: its rewrite is not used"


def all_proved(passes: Iterable[Pass]) -> list[Pass]:
    return [Proved(each) for each in passes]


def refusal(name: str, proof: Proof) -> str:
    assert proof.reason is not None
    outcome = f"is wrong ({proof.difference})" if proof.difference else "is not proved"
    return f"the rewrite of {name} {outcome}, and is not used: {proof.reason.message}"


def _as_printed(module: Module, filename: str) -> Module:
    """What is proved is the text, since that is what Triton gets."""
    first_line = getattr(module.source, "first_line", 1)
    return syntax.parse(
        str(module), filename=filename, version=module.version, first_line=first_line
    )


def _restore(module: Module, earlier: Module) -> None:
    vars(module).update(vars(earlier), is_version_set=module.is_version_set)
    assert module.body.region is not None
    module.body.region.module = module
