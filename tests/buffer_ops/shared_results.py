"""Says whether a file's machine code agrees with its meaning, without and with `loses_result`.

It is a program, so that a test can run it under another Triton.
"""

import sys
from contextlib import nullcontext
from unittest.mock import patch

import tritonir
from tritonir.transforms.addressing.buffer_ops import fidelity

if __name__ == "__main__":
    module, launch = tritonir.load(sys.argv[1]), tritonir.Launch.load(sys.argv[2])
    for rule in patch.object(fidelity, "loses_result", return_value=False), nullcontext():
        with rule:
            found = tritonir.compare(module, module, launch, ("cpu", "emulator"))
        print("differs" if found.difference else "agrees")
