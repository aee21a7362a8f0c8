#!/bin/sh
# A paper's measurements, from the source to the figures. collbench must be installed, and on the PATH.
set -ex
cmake -B build -DCMAKE_BUILD_TYPE=Release
cmake --build build --parallel
build/my_bench --check-only --ranks 4
build/my_bench --ranks 2
collbench study plan.toml --out study
collbench report study --figures figures --latex tables.tex --html report.html
collbench rerun study --yes
