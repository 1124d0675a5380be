#!/usr/bin/env bash
# With no GPU: speeds a kernel up, finds a bug, and gives a matmul buffer ops.
set -euo pipefail
source "$(dirname "$0")/environment.sh"
mkdir -p build

say() { printf '\n== %s\n' "$*"; }
show() {
  printf '$ %s\n' "$*" >&2
  "$@"
}
loads() { grep -o 'ld\.global\S*' "$1" | sort | uniq -c; }

say "1. Faster kernels. With an odd length, Triton loads f16 elements one at a time:"
odd=testdata/vector_add.odd
show tritonir-compile $odd.ttgir -o build/stock.ptx
loads build/stock.ptx
show tritonir-opt $odd.ttgir --accelerate --for-launch $odd.launch.json -o build/fast.ttir
show tritonir-compile build/fast.ttir --target cuda:90 -o build/fast.ptx
echo "Now every tile but the last takes the loads of 16 bytes:"
loads build/fast.ptx
show tritonir-run build/fast.ttir --launch $odd.launch.json --compare $odd.ttgir

say "2. Bugs. This kernel passes every test on a small cache:"
show tritonir-check testdata/page_gather.ttgir

say "3. Buffer ops for AMD, proved safe, then run as gfx942 machine code on an emulator:"
show tritonir-opt testdata/matmul.ttgir --buffer-ops=guard=launch -o build/matmul.ttgir
show tritonir-prove testdata/matmul.ttgir build/matmul.ttgir
show tritonir-compile build/matmul.ttgir --stats -o build/matmul.hsaco
show tritonir-run build/matmul.ttgir --launch testdata/matmul.launch.json --device emulator \
  --compare testdata/matmul.ttgir --compare-device cpu
