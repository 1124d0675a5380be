"""Measure tritonir-prove: on our rewrites, on Triton's, and on those of weakened passes.

    python -m tools.bench.proofs cases CASES         our rewrites of the hard cases
    python -m tools.bench.proofs corpus CORPUS       ... of the main set, small and large
    python -m tools.bench.proofs serving SERVING     ... of the serving kernels
    python -m tools.bench.proofs launched LAUNCHED   narrowing, alignment and division
    python -m tools.bench.proofs triton FOLDER       Triton's own pass, on all AMD kernels there

Nothing is cached, and times are CPU time. A rewrite that changes nothing is not counted. The exit
status is 1 if one of our rewrites is refuted.
"""

import argparse
import json
import re
import sys
from collections import Counter
from pathlib import Path
from statistics import median
from time import thread_time
from typing import NamedTuple

import tritonir
from tools.support.corpus_launches import main_set
from tools.support.pool import Failed, each_result
from tritonir.runtime.compiler import with_triton_buffer_ops
from tritonir.runtime.installed import installed_triton
from tritonir.runtime.proving import decide

TRITON = "Triton's pass"
_GUARDED = "buffer-ops{guard=launch atomics=true}"


class Job(NamedTuple):
    file: Path
    pipeline: str
    launch: Path | None = None
    timeout: float = 0


class Outcome(NamedTuple):
    proof: tritonir.Proof
    converted: int
    seconds: float
    after: str


def cases(folder):
    for guard in ("none", "launch", "kernel"):
        pipeline = f"buffer-ops{{trust=none atomics=true guard={guard}}}"
        yield from (Job(file, pipeline) for file in sorted(folder.glob("*.mlir")))


def corpus(folder):
    return [Job(file, _GUARDED) for mode in ("small", "large") for file in main_set(folder, mode)]


def serving(folder):
    return [Job(folder / entry["file"], _GUARDED) for entry in _manifest(folder)]


def launched(folder):
    pipeline = "narrow,align,multiply-to-divide"
    return [Job(folder / e["file"], pipeline, folder / e["launch"]) for e in _manifest(folder)]


def triton(folder):
    files = sorted(f for f in folder.rglob("*") if f.suffix in (".mlir", ".ttgir"))
    return [
        Job(file, TRITON)
        for file in files
        if "stock" not in file.name and "hip:" in file.read_text()
    ]


def _manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def attempt(job):
    """None if the rewrite changes nothing."""
    before, after = tritonir.load(job.file), tritonir.load(job.file)
    if job.pipeline == TRITON:
        tritonir.migrate(before, installed_triton().version)
        before = tritonir.parse(str(before), filename=str(job.file))
        after = with_triton_buffer_ops(before)
        converted = sum(op.name.startswith("amdg.buffer_") for op in after.walk())
    else:
        context = tritonir.PassContext(launch=job.launch and tritonir.Launch.load(job.launch))
        tritonir.run_passes(after, job.pipeline, context)
        converted = sum(remark.status == "converted" for remark in context.remarks)
    if str(after) == str(before):
        return None
    after, start = tritonir.parse(str(after), filename="<after>"), thread_time()
    return Outcome(
        decide(before, after, [], job.timeout), converted, thread_time() - start, str(after)
    )


def has_negatives(launch):
    """PyTorch has no negative strides, so a launch with none of these is the likelier."""
    return bool(re.search(r"[ \[]-\d", json.dumps(launch)))


def summary(outcomes):
    launches = [outcome.proof.counterexample for outcome in outcomes]
    plain = sum(not has_negatives(launch) for launch in launches if launch)
    verdicts = Counter(outcome.proof.verdict for outcome in outcomes)
    proved, total = (
        sum(o.converted for o in outcomes if o.proof or any_) for any_ in (False, True)
    )
    return (
        f"{verdicts['proved']} of {len(outcomes)} kernels proved, {verdicts['refuted']} refuted"
        f" ({plain} with no negative number);"
        f" {proved} of {total} converted ops are in proved kernels;"
        f" median {median(outcome.seconds for outcome in outcomes):.2f} s"
    )


def save(folder, job, outcome):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{job.file.stem}.after.ttgir").write_text(outcome.after)
    (folder / f"{job.file.stem}.json").write_text(outcome.proof.launch_file)


def main() -> int:
    sets = {each.__name__: each for each in (cases, corpus, serving, launched, triton)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("set", choices=sets)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pipeline", help="instead of the set's own")
    parser.add_argument("--only", default="", metavar="REGEX", help="on the files' paths")
    parser.add_argument("--timeout", type=float, default=60, metavar="SECONDS")
    parser.add_argument("--jobs", type=int, help="processes (default: one for each core)")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="for what is refuted")
    args = parser.parse_args()
    jobs = [
        job._replace(timeout=args.timeout, pipeline=args.pipeline or job.pipeline)
        for job in sets[args.set](args.folder)
        if re.search(args.only, str(job.file))
    ]
    outcomes, others = {job.pipeline: [] for job in jobs}, Counter()
    for job, outcome in each_result(attempt, jobs, args.jobs):
        name = job.file.relative_to(args.folder)
        if outcome is None or isinstance(outcome, Failed):
            others[job.pipeline, "failed" if outcome else "unchanged"] += 1
            print(
                *[f"{name}: failed: {outcome.message.partition('The above')[0][-600:]}\n"]
                if outcome
                else [],
                end="",
                flush=True,
            )
            continue
        proof = outcome.proof
        outcomes[job.pipeline].append(outcome)
        why = f"line {proof.reason.line}: {proof.reason.message}" if proof.reason else ""
        print(
            f"{name}: {proof.verdict} in {outcome.seconds:.2f} s",
            why,
            proof.difference or "",
            flush=True,
        )
        if args.save and proof.counterexample:
            save(args.save, job, outcome)
    for pipeline, own in outcomes.items():
        rest = f"{others[pipeline, 'unchanged']} unchanged, {others[pipeline, 'failed']} failed"
        print(f"{pipeline}: {summary(own) if own else 'no rewrite'} ({rest})")
    ours = [outcome for name, own in outcomes.items() if name != TRITON for outcome in own]
    return any(outcome.proof.verdict == "refuted" for outcome in ours)


if __name__ == "__main__":
    sys.exit(main())
