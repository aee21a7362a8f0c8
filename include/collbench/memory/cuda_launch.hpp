// The kernels as any C++ compiler sees them. collbench::cuda has nvcc compile cuda_kernels.cuh.
#pragma once

#include <cuda_runtime_api.h>

#include <collbench/core/datatype.hpp>
#include <collbench/core/reduction.hpp>
#include <collbench/detail/util/error.hpp>
#include <collbench/detail/util/text.hpp>
#include <collbench/memory/device_clock.hpp>
#include <collbench/memory/pattern.hpp>
#include <collbench/memory/stream_recipe.hpp>
#include <string_view>

namespace collbench::detail {

inline void check_cuda(cudaError_t result, std::string_view what) {
  if (result != cudaSuccess) throw error(concat(what, " failed: ", cudaGetErrorString(result)));
}

struct device_patterns {
  const std::byte* tables;
  const segment* segments;
  unsigned long long* first_wrong;  ///< Lowered to the offset from the pass's base of a wrong unit.
};

cudaError_t launch_pass(const pass& p, const device_patterns& patterns, std::size_t longest_segment,
                        cudaStream_t stream);

/// Each of `blocks` times `slot_groups` blocks writes one element of `found`.
cudaError_t launch_stream_pass(const stream_pass& p, const stream_segment* segments, stream_errors* found,
                               unsigned blocks, unsigned slot_groups, cudaStream_t stream);

/// Each of the blocks writes one element of `found`. The stream goes to `to`, unless that is null.
cudaError_t launch_draw(const stream_recipe& recipe, void* to, stream_summary* found, unsigned blocks,
                        cudaStream_t stream);

cudaError_t launch_reduce(datatype type, reduction op, void* out, const void* a, const void* b,
                          std::size_t count, cudaStream_t stream);

/// One small block on each multiprocessor, which leaves room for a collective's kernels.
cudaError_t launch_computation(std::size_t steps, int multiprocessors, cudaStream_t stream);

/// In the host's pinned memory. The host sets `released`, and the kernel the others.
struct hold_flags {
  unsigned reached;
  unsigned released;
  unsigned gave_up;
};

/// One thread that spins until it is released, or for that long.
cudaError_t launch_hold(hold_flags* flags, unsigned long long nanoseconds, cudaStream_t stream);

cudaError_t launch_scramble(const scrambling& memory, cudaStream_t stream);

/// NVTX's headers are long, so they are compiled once, with the kernels.
void push_nvtx_range(const char* name);
void pop_nvtx_range();

}  // namespace collbench::detail
