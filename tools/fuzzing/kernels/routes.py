"""The ways from a program to a device, and who is at fault when one goes wrong."""

from typing import NamedTuple

import tritonir
from tools.fuzzing.kernels.programs import Program

_NATIVE = {"cpu": "gfx942", "emulator": "gfx942", "cuda": "cuda:90"}


class Route(NamedTuple):
    """Triton compiles for `target`, the passes run, and the device retargets if it must."""

    target: str
    passes: str

    def __str__(self):
        return f"{self.target} {self.passes}".strip()


ROUTES = (
    Route("gfx942", "buffer-ops{guard=kernel atomics=true},cse,dce"),
    Route("cuda:90", "lift-to-ttir"),
    Route("gfx942", "buffer-ops{trust=none},lower-buffer-ops"),
    Route("gfx942", "lift-to-ttir"),
    Route("gfx950", "buffer-ops{guard=launch},lift-to-ttir"),
    Route("gfx942", "rebase-pointers,optimize-swizzle"),
    Route("cuda:90", "rebase-pointers,optimize-swizzle,cse,dce"),
    Route("gfx1201", "buffer-ops{trust=all}"),
    Route("cuda:80", ""),
    Route("gfx90a", "buffer-ops"),
)


class Outcome(NamedTuple):
    """`verdict` is agrees, differs, fails, refused, vacuous, or a fault of Triton's alone."""

    route: Route
    verdict: str
    detail: str = ""

    @property
    def is_our_fault(self):
        return self.verdict in ("differs", "fails")


def try_seed(seed, device, count):
    """The outcomes of `count` routes, which successive seeds take in turn."""
    program = Program(seed)
    routes = [ROUTES[(seed * count + step) % len(ROUTES)] for step in range(count)]
    return [_try_route(program, route, device) for route in routes]


def _try_route(program, route, device):
    if not program.elements_changed:
        return Outcome(route, "vacuous")
    try:
        module = program.ttgir(route.target)
    except Exception as error:
        return Outcome(route, "Triton alone fails", str(error)[-300:])
    # That option is documented to be wrong for a view that is read below its start.
    passes = route.passes.replace("all", "range") if program.reads_below_start else route.passes
    try:
        tritonir.run_passes(module, passes)
        problem = program.difference(module, device)
    except tritonir.TritonIRError as error:
        if "cannot lift" in str(error) or "cannot retarget" in str(error):
            return Outcome(route, "refused", str(error))
        if isinstance(error, tritonir.LaunchError) and error.reports[0].kind == "condition":
            return _try_route(
                program, route._replace(passes=passes.replace("launch", "none")), device
            )
        return _blamed(program, Outcome(route, "fails", str(error)), device)
    if problem:
        return _blamed(program, Outcome(route, "differs", problem), device)
    return Outcome(route, "agrees")


def _blamed(program, outcome, device):
    """Triton is at fault if its own IR, which no pass has seen, goes wrong in the same way."""
    if device == "cpu":  # That would only show that the interpreter is wrong.
        return outcome
    trials = [("Triton alone", _NATIVE[device], device)]
    if outcome.verdict == "differs":
        trials.append(("Triton's IR already", outcome.route.target, "cpu"))
    for culprit, target, place in trials:
        try:
            own = program.difference(program.ttgir(target), place)
            is_alike = own == outcome.detail
        except (tritonir.TritonIRError, RuntimeError) as error:
            is_alike, own = outcome.verdict == "fails", str(error)
        if is_alike:
            return outcome._replace(verdict=f"{culprit} {outcome.verdict}", detail=own)
    return outcome
