#!/usr/bin/env bash
# Builds against what clusters have and Debian has not.
# glibc   builds collbench in environment.yml against glibc 2.28, that of RHEL 8, and runs it with that library
# cuda    compiles the GPU code against CUDA 12.0 and the newest NCCL
set -euo pipefail
cd "$(dirname "$0")/.."
packages=$PWD/build-$1-packages

install() { [[ -d $packages ]] || micromamba create -q -y -p "$packages" -c conda-forge "$@" >/dev/null; }

glibc() {
  install --file environment.yml sysroot_linux-64=2.28
  local compiler=$packages/bin/x86_64-conda-linux-gnu-g++ system=$packages/x86_64-conda-linux-gnu/sysroot/lib64
  CXX=$compiler OMPI_CXX=$compiler LDFLAGS="-L$packages/lib -Wl,-rpath,$packages/lib" \
    cmake -S . -B build-glibc -DCMAKE_PREFIX_PATH="$packages" -DMPI_CXX_COMPILER="$packages/bin/mpicxx" \
    -DCMAKE_CXX_FLAGS_RELEASE=-O0 -DCOLLBENCH_NCCL=OFF -DCOLLBENCH_UCX=OFF -DCOLLBENCH_UCC=OFF >/dev/null
  if grep -E '^((benchmark|fmt|nlohmann_json|pugixml|tomlplusplus)_DIR|COLLBENCH_HWLOC_LIBRARY):' build-glibc/CMakeCache.txt |
    grep -vF "=$packages/"; then
    echo "environment.yml lacks the library above" >&2
    exit 1
  fi
  cmake --build build-glibc --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target collbench
  "$packages/bin/mpiexec" --allow-run-as-root --oversubscribe -n 2 "$system/ld-linux-x86-64.so.2" \
    --library-path "$system" build-glibc/bin/collbench all_reduce --transport mpi,shm --sizes 1K -n 4
}

cuda() {
  install --no-deps {cuda-nvcc-tools,cuda-nvcc-dev_linux-64,cuda-cudart-dev_linux-64,cuda-cccl_linux-64}=12.0 nccl
  # conda-forge has no NVTX of that age, and puts no other beside it.
  packages=$packages/nvtx install --no-deps cuda-nvtx-dev
  local headers=(-Iinclude -isystem "$packages/targets/x86_64-linux/include" -isystem "$packages/include")
  "$packages/bin/nvcc" -std=c++20 --expt-relaxed-constexpr -arch=sm_80 "${headers[@]}" -ptx cmake/kernels.cu \
    -isystem "$packages/nvtx/targets/x86_64-linux/include" -o "$packages/kernels.ptx"
  mpicxx.openmpi -std=c++20 -fsyntax-only -DOMPI_SKIP_MPICXX "${headers[@]}" benchmarks/{nccl,mpi_cuda}_sweeps.cpp
}

case $1 in
  glibc) glibc ;;
  cuda) cuda ;;
  *) exit 2 ;;
esac
