#!/usr/bin/env bash
# check.sh BUILD [RANKS]: builds for SimGrid, and holds the simulated times against what theory says.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$1
ranks=${2:-64}

SMPI_PRETEND_CC=1 cmake -S "$here" -B "$build" -DCMAKE_CXX_COMPILER=smpicxx -DCOLLBENCH_NCCL=OFF >/dev/null
cmake --build "$build" --parallel
cd "$build"

simulate() { smpirun -platform "$here/../../examples/simulated/fat-tree.xml" --log=root.thres:error -np "$@"; }
holds() { awk "BEGIN { exit !($1) }"; }
longest_gap() { simulate "$1" ./gaps -n 3 2>&1 | awk '$1 == "gap" { print $2 }' | sort -n | tail -n 1; }

# Each doubling adds a step, and beyond one leaf switch a step is twice as long.
few=$(longest_gap 4)
many=$(longest_gap "$ranks")
echo "Between two blocks the harness takes $few us on 4 ranks, and $many us on $ranks."
holds "$few > 0 && $many <= 2 * $few * log($ranks) / log(4)"

# Each of its steps crosses four links of 0.5 us, and moves one rank's block at 12.5 GB/s.
simulate "$ranks" example/rings --algorithm ring --sizes 1M -n 1 -w 1 --benchmark_time_unit=us --benchmark_out=ring.json
measured=$(sed -n 's/.*"real_time": *\([0-9.e+]*\).*/\1/p' ring.json)
model="($ranks - 1) * (2 + 1048576 / $ranks / 12500)"
awk "BEGIN { print \"The ring takes $measured us, and its model\", $model }"
holds "$measured > 0.99 * $model && $measured < 1.01 * $model"
grep -q '"simulated": *true' ring.json
