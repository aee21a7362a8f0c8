#!/usr/bin/env bash
# paper.sh BUILD: installs collbench, and takes examples/paper's steps in an empty repository.
set -euo pipefail
example=$(cd "$(dirname "$0")/../../examples/paper" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$1" --prefix "$work/prefix" >/dev/null
git init --quiet "$work/paper"
cd "$work/paper"
cp "$example"/{CMakeLists.txt,my_bench.cpp,plan.toml,steps.sh} .
git add .
git -c user.name=test -c user.email=test@localhost commit --quiet --message=paper

# Whether times reproduce is up to the machine, so it is enough that the last step has judged every row.
PATH=$work/prefix/bin:$PATH ./steps.sh | tee "$work/log" || true
grep -Eq '^[0-9]+ of 14 rows reproduced' "$work/log"
grep -q "$(git rev-parse HEAD)" study/launches/000000.json
grep -q 'pairs against native' tables.tex
grep -q all_pairs report.html
head -c 4 figures/*speedup.pdf | grep -q %PDF
