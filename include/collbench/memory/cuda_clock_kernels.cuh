// What cuda_launch.hpp declares for the device's clock and for profilers. cuda_kernels.cuh includes it.
#pragma once

#include <nvtx3/nvToolsExt.h>

#include <collbench/detail/util/units.hpp>
#include <collbench/memory/cuda_grid.cuh>
#include <collbench/memory/cuda_launch.hpp>

namespace collbench::detail {
namespace kernels {

__device__ inline unsigned long long nanoseconds_now() {
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void __launch_bounds__(threads) hold(volatile hold_flags* flags, unsigned long long patience) {
  if (threadIdx.x != 0) return;
  flags->reached = 1;
  __threadfence_system();
  const unsigned long long start = nanoseconds_now();
  while (flags->released == 0) {
    if (nanoseconds_now() - start < patience) continue;
    flags->gave_up = 1;
    return;
  }
}

__global__ void __launch_bounds__(threads) scramble(scrambling memory) {
  const std::size_t step = std::size_t{gridDim.x} * threads;
  for (std::size_t row = blockIdx.y; row < memory.rows; row += gridDim.y) {
    for (std::size_t i = std::size_t{blockIdx.x} * threads + threadIdx.x; i < memory.bytes; i += step)
      memory.apply(row, i);
  }
}

}  // namespace kernels

cudaError_t launch_hold(hold_flags* flags, unsigned long long nanoseconds, cudaStream_t stream) {
  return kernels::launch(kernels::hold, 1, stream, flags, nanoseconds);
}

cudaError_t launch_scramble(const scrambling& memory, cudaStream_t stream) {
  const dim3 grid(kernels::grid_extent(divide_up(memory.bytes, kernels::threads), 4096),
                  kernels::grid_extent(memory.rows, 64));
  return kernels::launch(kernels::scramble, grid, stream, memory);
}

void push_nvtx_range(const char* name) { nvtxRangePushA(name); }
void pop_nvtx_range() { nvtxRangePop(); }

}  // namespace collbench::detail
