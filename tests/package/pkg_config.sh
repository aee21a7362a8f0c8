#!/usr/bin/env bash
# pkg_config.sh BUILD MPICXX: builds the five-line program with one line, from an installation that has been moved.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
mpicxx=$(command -v "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
fail() {
  echo "pkg_config.sh: $1" >&2
  exit 1
}

cmake --install "$1" --prefix "$work/prefix" >/dev/null
cd "$work"
mv prefix moved
PKG_CONFIG_PATH=$(dirname "$(find "$work/moved" -name collbench.pc)")
export PKG_CONFIG_PATH OMPI_CXX=$CXX MPICH_CXX=$CXX
# The optional parts must link too.
mapfile -t parts < <(basename -s .pc "$PKG_CONFIG_PATH"/*.pc)
read -ra flags <<<"$(pkg-config --cflags --libs "${parts[@]}")"

"$mpicxx" "$source/examples/five_lines.cpp" "${flags[@]}" -o five_lines
./five_lines --ranks 2 --sizes 64 -n 6 --benchmark_out=results.json | tee sweep.txt
grep -q ' 64 B ' sweep.txt || fail "not the sweep that was asked for"
grep -q 'without optimisation' sweep.txt || fail "the program's own flags were not noticed"
grep -q '"compiler"' results.json || fail "the results name no compiler"
if grep -E '"(commit|dirty|flags)"' results.json; then fail "the results give collbench's build as the program's"; fi

# Of the runner, only what the program itself calls may be missed, or that name would be buried.
printf '%s\n' '#include <collbench/detail/app/entry.hpp>' 'int main(int n, char** v) { return collbench::run(n, v); }' >main.cpp
does_not_link() {
  local name=$1
  shift
  if "$@" main.cpp "${flags[@]}" 2>errors.txt; then fail "it links with $*"; fi
  grep "undefined.*collbench::run.*needs_collbench_built_for_$name" errors.txt || fail "$*: $(cat errors.txt)"
  if grep -F 'libcollbench.a(' errors.txt; then fail "$*: the runner was linked"; fi
}
does_not_link '.*glibcxx_debug' "$mpicxx" -D_GLIBCXX_DEBUG

others=0
for other in mpicxx.openmpi:open_mpi mpicxx.mpich:mpich; do
  path=$(command -v "${other%:*}") || continue
  [[ ! $path -ef $mpicxx ]] || continue
  does_not_link "${other#*:}" "$path"
  others=$((others + 1))
done
if ((others == 0)); then
  echo "skipped: there is no second MPI"
  exit 77
fi
