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
time_of() {
  simulate "$ranks" example/rings --algorithm "$1" --sizes 1M -n 1 -w 1 --benchmark_time_unit=us --benchmark_out="$1.json" >&2 &&
    sed -n 's/.*"real_time": *\([0-9.e+]*\).*/\1/p' "$1.json"
}

# Each doubling adds a step, and beyond one leaf switch a step is twice as long.
few=$(longest_gap 4)
many=$(longest_gap "$ranks")
echo "Between two blocks the harness takes $few us on 4 ranks, and $many us on $ranks."
holds "$few > 0 && $many <= 2 * $few * log($ranks) / log(4)"

# Each of its steps crosses four links of 0.5 us, and moves one rank's block at 12.5 GB/s.
measured=$(time_of ring)
model="($ranks - 1) * (2 + 1048576 / $ranks / 12500)"
awk "BEGIN { print \"The ring takes $measured us, and its model\", $model }"
holds "$measured > 0.99 * $model && $measured < 1.01 * $model"
grep -q '"simulated": *true' ring.json

# The same ring as a schedule takes the same time.
step() { echo "<step type='$1' srcbuf='i' srcoff='0' dstbuf='o' dstoff='$2' cnt='1' depid='-1' deps='-1' hasdep='0'/>"; }
{
  echo "<algo coll='allgather' nchunksperloop='$ranks' inplace='0'>"
  for ((r = 0; r < ranks; ++r)); do
    echo "<gpu id='$r' i_chunks='1' o_chunks='$ranks' s_chunks='0'>"
    echo "<tb id='0' send='$(((r + 1) % ranks))' recv='$(((r + ranks - 1) % ranks))' chan='0'>"
    step cpy $r
    step s $r
    for ((k = 1; k < ranks - 1; ++k)); do step rcs $(((r + ranks - k) % ranks)); done
    step r $(((r + 1) % ranks))
    echo "</tb></gpu>"
  done
  echo "</algo>"
} >ring.xml
scheduled=$(time_of ring.xml)
echo "As a schedule it takes $scheduled us."
holds "$scheduled > 0.99 * $measured && $scheduled < 1.01 * $measured"
