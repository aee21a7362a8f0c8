#!/usr/bin/env bash
# dependencies.sh MPICXX [PREFIX...]: pins two stand-ins in a copy of collbench, and gets them in each way that a user can.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mpicxx=$1
for prefix in "${@:2}"; do export CMAKE_PREFIX_PATH=$prefix:${CMAKE_PREFIX_PATH:-}; done
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
  tail -n 40 log
  echo "dependencies.sh: $1" >&2
  exit 1
}
says() { for text; do tr -s ' \n' ' ' <log | grep -qF -- "$text" || fail "it did not say: $text"; done; }
succeeds() { "$@" >log 2>&1 || fail "failed: $*"; }
fails() { if "$@" >log 2>&1; then fail "did not fail: $*"; fi; }
configure() { cmake "-DMPI_CXX_COMPILER=$mpicxx" -DCOLLBENCH_NCCL=OFF "$@"; }
collbench() { configure -S collbench -B 'a build' "$@"; }

mkdir collbench upstream user
cp -r "$here"/../../{CMakeLists.txt,cmake,include,tools,benchmarks} collbench
for name in fmt hwloc benchmark nlohmann_json pugixml tomlplusplus; do
  # All but the first two are installed, and so are never built.
  tar -czf "upstream/$name.tar.gz" -C "$here/stand_ins" .
  sha256=$(sha256sum <"upstream/$name.tar.gz")
  echo "collbench_release($name $name-1.tar.gz file://$work/upstream/$name.tar.gz ${sha256%% *})"
done >collbench/cmake/collbench-releases.cmake

cat >user/user.cpp <<'END'
#include <hwloc.h>
#include <pinned_fmt.h>
int main() { return pinned_fmt() + collbench_pinned_hwloc() == 3 ? 0 : 1; }
END
cat >user/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(user CXX)
if(collbench_ROOT)
  find_package(collbench REQUIRED)
else()
  add_subdirectory(../collbench collbench)
endif()
add_executable(user user.cpp)
target_link_libraries(user PRIVATE collbench::collbench)
END
user_runs() {
  succeeds configure -S user -B "$@"
  succeeds cmake --build "$1"
  succeeds "$1/user"
}

# What is installed is used.
succeeds collbench -DCOLLBENCH_FETCH=OFF
[[ ! -e 'a build/collbench-dependencies' ]] || fail "it built a library that is installed"
fails collbench -DCOLLBENCH_PINNED=fnt
says 'names fnt, which is none of fmt, hwloc'

# One message names all that is missing or too old.
mkdir old
echo '#define HWLOC_API_VERSION 0x00010b06' >old/hwloc.h
fails collbench -DCOLLBENCH_PINNED=fmt "-DCOLLBENCH_HWLOC_INCLUDE_DIR=$work/old"
says 'fmt: file:' 'hwloc: file:' 'COLLBENCH_FETCH forbids'

# A download that fails or is not the release leaves nothing behind.
mv upstream/fmt.tar.gz .
fails collbench '-DCOLLBENCH_PINNED=fmt;hwloc' -DCOLLBENCH_FETCH=ON
says 'fmt.tar.gz failed' COLLBENCH_SOURCES
echo forged >upstream/fmt.tar.gz
fails collbench
says 'it has the SHA-256'
[[ -z $(find 'a build/collbench-dependencies' -type f) ]] || fail "a bad download was kept"
mv fmt.tar.gz upstream

succeeds collbench
says 'building fmt-1' 'building hwloc-1'
succeeds cmake -DCOLLBENCH_SOURCES=sources -P collbench/cmake/collbench-sources.cmake

# From here on there is no network. What was built stays built.
rm -r upstream 'a build/collbench-dependencies/sources'
succeeds collbench

# A folder of sources is verified too, and may have the names that wget gives.
offline=(subproject '-DCOLLBENCH_PINNED=fmt;hwloc' -DCOLLBENCH_FETCH=OFF -DCOLLBENCH_SOURCES=sources)
mv sources/fmt-1.tar.gz sources/fmt.tar.gz
echo forged >sources/fmt-1.tar.gz
fails configure -S user -B "${offline[@]}"
says 'not the pinned release' sources/fmt-1.tar.gz
rm sources/fmt-1.tar.gz
user_runs "${offline[@]}"

# An installation takes them along, wherever it is moved. An empty archive stands in for the runner.
succeeds cmake --install 'a build' --prefix unbuilt
[[ -z $(find unbuilt -name '*.pc') ]] || fail "collbench.pc was installed without the runner"
ar rc 'a build/libcollbench_runner.a'
succeeds cmake --install 'a build' --prefix prefix
rm -r 'a build'
mv prefix moved
user_runs installed "-Dcollbench_ROOT=$work/moved" -DCOLLBENCH_FETCH=OFF
read -ra flags <<<"$(pkg-config --cflags --libs moved/lib*/pkgconfig/collbench.pc)"
succeeds "$mpicxx" user/user.cpp "${flags[@]}"
succeeds ./a.out
