"""Runs FileCheck without the check file's own comments in its input.

tritonir-opt keeps comments, so each CHECK line would otherwise match its own copy and never fail.
"""

import argparse
import os
import subprocess
import sys

parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
parser.add_argument("--input-file", "-input-file", default=sys.stdin.fileno())
options, arguments = parser.parse_known_args(sys.argv[2:])
with open(next(filter(os.path.isfile, arguments)), "rb") as file:
    comments = {line.strip() for line in file if line.lstrip().startswith(b"//")} - {b"// -----"}
with open(options.input_file, "rb") as file:
    text = b"".join(line for line in file if line.strip() not in comments)
sys.exit(subprocess.run([sys.argv[1], *arguments], input=text).returncode)
