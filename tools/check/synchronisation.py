"""Deletes, moves and alters each wait and arrive of correct kernels, and counts what is reported.

A mutant *breaks* if it hangs, or leaves other memory, on some random schedule of a model whose
asynchronous work really is late. Each FILE.ttgir needs a FILE.launch.json.
"""

import argparse
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import tritonir
from tools.support.late_hardware import LateHardware
from tritonir.interpreter import RunOptions, first_difference, interpret
from tritonir.interpreter.machine import Machine
from tritonir.interpreter.synchronisation.reports import RULES
from tritonir.ir import IntAttr, MemDescType, i32

FIRST_PROGRAM = RunOptions(programs=[(0, 0, 0)])
_VIEWS = ("ttg.memdesc_", "ttng.tmem_subslice")


def is_synchronising(op):
    return any(word in op.name for word in ("wait", "arrive", "expect", "commit"))


def _is_landmark(op):
    """What moving past can matter."""
    uses_memory = any(isinstance(value.type, MemDescType) for value in op.operands)
    return op.regions or is_synchronising(op) or (uses_memory and not op.name.startswith(_VIEWS))


def _neighbour(op, direction):
    ops = op.block.ops[:-1][::direction]
    return next(filter(_is_landmark, ops[ops.index(op) + 1 :]), None)


def delete(op):
    for index, result in enumerate(op.results):
        if result.is_used and index >= len(op.operands):
            return False
        if result.is_used:
            result.replace_uses_with(op.operands[index])
    op.erase()
    return True


def _hoist(op, before):
    ops = before.block.ops
    if op in ops and ops.index(op) > ops.index(before):
        for value in op.operands:
            _hoist(value.op, before)
        op.detach()
        before.block.insert(op, before)


def move_up(op):
    if landmark := _neighbour(op, -1):
        _hoist(op, landmark)
    return landmark


def move_down(op):
    if landmark := _neighbour(op, 1):
        ops = op.block.ops
        op.detach()
        landmark.block.insert(op, ops[ops.index(landmark) + 1])
    return landmark


def loosen(op):
    """One more group may be pending, one more arrival is counted, or the phase is the other."""
    for name in ("pendings", "num", "count"):
        if op.attr(name) is not None:
            op.set_attribute(name, IntAttr(op.attr(name) + 1, i32))
            return True
    if phase := op.operand_group("phase"):
        builder = tritonir.Builder.before(op)
        op.set_operand(1, builder.binary("arith.xori", phase[0], builder.constant(1, i32)))
    return phase


def mutants(path):
    """Each valid one, with its name."""
    text = path.read_text()
    for index, original in enumerate(filter(is_synchronising, tritonir.parse(text).walk())):
        for mutate in (delete, move_up, move_down, loosen):
            module = tritonir.parse(text, filename=path.name)
            if mutate(list(filter(is_synchronising, module.walk()))[index]):
                try:
                    tritonir.verify(module)
                except tritonir.TritonIRError:
                    continue
                yield f"{mutate.__name__} {original.name}:{original.diagnostic('').line}", module


def breaks(module, launch, expected, schedules):
    machine, launch = Machine(module), launch.bind(module.kernel)
    for seed in range(schedules):
        machine.new_synchroniser = partial(LateHardware, module.attr("ttg.num-warps"), seed)
        if machine.launch(launch, FIRST_PROGRAM) or first_difference(expected, machine.memory):
            return True
    return False


def reported(module, launch):
    return {each.rule for each in tritonir.check(module, launch=launch, select=RULES).findings}


def outcomes(path, schedules):
    """For the original and each mutant: its name, whether it breaks, and the rules reported."""
    original, launch = tritonir.load(path), tritonir.Launch.load(path.with_suffix(".launch.json"))
    expected = interpret(original, launch, FIRST_PROGRAM).memory
    for name, module in [("original", original), *mutants(path)]:
        yield name, breaks(module, launch, expected, schedules), reported(module, launch)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--schedules", type=int, default=24)
    options, total = parser.parse_args(), Counter()
    for path in options.files:
        for name, is_broken, rules in outcomes(path, options.schedules):
            outcome = f"{'breaks' if is_broken else 'works'}, {'' if rules else 'not '}reported"
            total[f"original {outcome}" if name == "original" else f"mutant {outcome}"] += 1
            if is_broken != bool(rules):
                print(f"{path.name}: {name}: {outcome} {' '.join(rules)}")
    for outcome, count in sorted(total.items()):
        print(f"{count:5} {outcome}")
    originals = total["original works, not reported"]
    return int(bool(total["mutant breaks, not reported"]) or originals < len(options.files))


if __name__ == "__main__":
    sys.exit(main())
