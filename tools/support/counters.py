"""An NVIDIA GPU's hardware counters, through Nsight Compute (ncu)."""

import csv
import subprocess
from collections import defaultdict

WAVEFRONTS = "l1tex__data_pipe_lsu_wavefronts_mem_shared"


def profile(command, kernels, metrics, log):
    """Runs `command`, logs the metrics of kernels whose names match, and gives the status."""
    ncu = ["ncu", "--csv", "--log-file", str(log), "-k", f"regex:{kernels}"]
    ncu += ["--clock-control", "none", "--cache-control", "none", "--metrics", ",".join(metrics)]
    return subprocess.run([*ncu, *command], check=False).returncode


def parse_counters(log_text):
    """Each kernel's value of each metric, leaving out those that ncu could not read."""
    measured = defaultdict(dict)
    for row in csv.DictReader(line for line in log_text.splitlines() if line.startswith('"')):
        if (value := row["Metric Value"].replace(",", "")).isdigit():
            measured[row["Kernel Name"]][row["Metric Name"]] = int(value)
    return measured
