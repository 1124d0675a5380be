"""Counts the accesses of the corpus's main set that --buffer-ops converts, beside Triton's pass."""

import argparse
import json
from pathlib import Path

import tritonir
from tools.support.corpus_launches import main_set

SETTINGS = {
    "large": ["", "guard=launch", "guard=kernel"],
    "small": ["", "trust=none", "guard=launch", "guard=kernel", "trust=all"],
}


def converted(path: Path, options: str) -> int:
    context = tritonir.run_passes(tritonir.load(path), f"buffer-ops{{atomics=true {options}}}")
    return sum(remark.status == "converted" for remark in context.remarks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the unpacked corpus, with its manifest.json")
    corpus = parser.parse_args().corpus
    manifest = json.loads((corpus / "manifest.json").read_text())
    entries = {corpus / entry["file"]: entry for entry in manifest}
    for mode, settings in SETTINGS.items():
        paths = main_set(corpus, mode)
        total = sum(entries[path]["ops_total"] for path in paths)
        counts = {"Triton's pass": sum(entries[path]["upstream_converted"] for path in paths)}
        for options in settings:
            counts[options or "default"] = sum(converted(path, options) for path in paths)
        for name, count in counts.items():
            print(f"{mode:6}{name:15}{count:4} of {total}  {count / total:6.1%}")


if __name__ == "__main__":
    main()
