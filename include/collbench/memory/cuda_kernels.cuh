// Defines what cuda_launch.hpp declares. Include it in one .cu file of a program.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <collbench/detail/util/units.hpp>
#include <collbench/memory/arithmetic.hpp>
#include <collbench/memory/cuda_clock_kernels.cuh>
#include <collbench/memory/cuda_grid.cuh>
#include <collbench/memory/cuda_launch.hpp>
#include <collbench/memory/cuda_stream_kernels.cuh>
#include <cstdint>
#include <type_traits>

namespace collbench::detail {
namespace kernels {

constexpr unsigned units_per_thread = 4;

template <class T>
concept word = std::is_unsigned_v<T> || std::same_as<T, uint4>;

template <word Unit>
__device__ bool differ(Unit a, Unit b) {
  if constexpr (std::same_as<Unit, uint4>) {
    return ((a.x ^ b.x) | (a.y ^ b.y) | (a.z ^ b.z) | (a.w ^ b.w)) != 0;
  } else {
    return a != b;
  }
}

/// Visits bytes `begin` up to `end` of a segment. A thread issues all its loads before it uses any.
template <word Unit>
__device__ void visit(const pass& p, const device_patterns& patterns, const segment& s, std::size_t slot,
                      std::size_t begin, std::size_t end) {
  constexpr std::size_t step = threads * sizeof(Unit);
  const std::size_t start = slot * p.stride + s.offset;
  const auto salt = static_cast<std::uint32_t>(slot);
  const bool checks = p.checks(s);
  const auto from_table = [&](const pattern& wanted, std::uint32_t first_salt, std::size_t at) {
    return __ldg(
        reinterpret_cast<const Unit*>(patterns.tables + table_offset(wanted, first_salt + salt, at)));
  };
  for (std::size_t first = begin + blockIdx.x * step * units_per_thread + threadIdx.x * sizeof(Unit);
       first < end; first += gridDim.x * step * units_per_thread) {
    Unit found[units_per_thread]{};
#pragma unroll
    for (unsigned i = 0; i < units_per_thread; ++i) {
      const std::size_t at = first + i * step;
      if (checks && at < end) found[i] = __ldcg(reinterpret_cast<const Unit*>(p.base + start + at));
    }
#pragma unroll
    for (unsigned i = 0; i < units_per_thread; ++i) {
      const std::size_t at = first + i * step;
      if (at >= end) break;
      if (checks && differ(found[i], from_table(s.after, p.check_salt, at))) {
        atomicMin(patterns.first_wrong, start + at);
        // Or else what was never written could not be told from what was right and has been poisoned again.
        if (p.writes(s) && !differ(found[i], from_table(s.before, p.write_salt, at)))
          __stcg(reinterpret_cast<Unit*>(p.base + start + at), from_table(s.after, p.check_salt, at));
      } else if (p.writes(s)) {
        __stcg(reinterpret_cast<Unit*>(p.base + start + at), from_table(s.before, p.write_salt, at));
      }
    }
  }
}

template <word Element>
__global__ void __launch_bounds__(threads) run_pass(pass p, device_patterns patterns) {
  for (std::size_t slot = blockIdx.z; slot < p.slots; slot += gridDim.z) {
    for (std::size_t index = blockIdx.y; index < p.segments; index += gridDim.y) {
      const segment s = cut(patterns.segments[p.first_segment + index], p.part);
      if (!p.checks(s) && !p.writes(s)) continue;
      const auto address = reinterpret_cast<std::uintptr_t>(p.base + slot * p.stride + s.offset);
      const bool aligned = (address | s.before.from | s.after.from) % sizeof(uint4) == 0;
      const std::size_t wide = aligned ? s.bytes / sizeof(uint4) * sizeof(uint4) : 0;
      visit<uint4>(p, patterns, s, slot, 0, wide);
      visit<Element>(p, patterns, s, slot, wide, s.bytes);
    }
  }
}

template <std::copyable T>
struct alignas(16) packet {
  T lane[16 / sizeof(T)];
};

/// Narrow floats are combined as floats, which every architecture can do.
template <reduction Op, std::copyable T>
__device__ T combine_on_device(T a, T b) {
  using arithmetic = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
  return static_cast<T>(combine<Op>(static_cast<arithmetic>(a), static_cast<arithmetic>(b)));
}

template <reduction Op, std::copyable T>
__global__ void __launch_bounds__(threads)
    reduce(T* out, const T* a, const T* b, std::size_t count, std::size_t packets) {
  constexpr std::size_t lanes = sizeof(packet<T>) / sizeof(T);
  const std::size_t first = std::size_t{blockIdx.x} * threads + threadIdx.x;
  const std::size_t step = std::size_t{gridDim.x} * threads;
#pragma unroll 1
  for (std::size_t i = first; i < packets; i += step) {
    packet<T> left = reinterpret_cast<const packet<T>*>(a)[i];
    const packet<T> right = reinterpret_cast<const packet<T>*>(b)[i];
    for (std::size_t j = 0; j < lanes; ++j) left.lane[j] = combine_on_device<Op>(left.lane[j], right.lane[j]);
    reinterpret_cast<packet<T>*>(out)[i] = left;
  }
#pragma unroll 1
  for (std::size_t i = packets * lanes + first; i < count; i += step)
    out[i] = combine_on_device<Op>(a[i], b[i]);
}

__global__ void __launch_bounds__(threads) compute(std::size_t steps, float* never) {
  float value = static_cast<float>(threadIdx.x);
  for (; steps != 0; --steps) value = value * 0.5F + 1;
  if (never != nullptr) *never = value;
}

}  // namespace kernels

cudaError_t launch_pass(const pass& p, const device_patterns& patterns, std::size_t longest_segment,
                        cudaStream_t stream) {
  using namespace kernels;
  const dim3 grid(grid_extent(divide_up(longest_segment, threads * units_per_thread * sizeof(uint4)), 4096),
                  grid_extent(p.segments, 64), grid_extent(p.slots, 1024));
  const auto kernel = p.width == 1   ? run_pass<unsigned char>
                      : p.width == 2 ? run_pass<unsigned short>
                      : p.width == 4 ? run_pass<unsigned>
                                     : run_pass<unsigned long long>;
  return launch(kernel, grid, stream, p, patterns);
}

cudaError_t launch_reduce(datatype type, reduction op, void* out, const void* a, const void* b,
                          std::size_t count, cudaStream_t stream) {
  using namespace kernels;
  const auto address = [](const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  const std::size_t bytes = count * info(type).width;
  const std::size_t packets = (address(out) | address(a) | address(b)) % 16 == 0 ? bytes / 16 : 0;
  const unsigned blocks = grid_extent(divide_up(packets != 0 ? packets : count, threads), 65536);
  cudaError_t result = cudaSuccess;
  const auto launch_for = [&]<class T>(T) {
    with_operator(op, [&]<class Op>(Op) {
      result = launch(kernels::reduce<Op::value, T>, blocks, stream, static_cast<T*>(out),
                      static_cast<const T*>(a), static_cast<const T*>(b), count, packets);
    });
  };
  if (type == datatype::f16) launch_for(__half{});
  if (type == datatype::bf16) launch_for(__nv_bfloat16{});
  if (type == datatype::f8e4m3) launch_for(__nv_fp8_e4m3{});
  if (type == datatype::f8e5m2) launch_for(__nv_fp8_e5m2{});
  with_arithmetic_type(type, launch_for);
  return result;
}

cudaError_t launch_computation(std::size_t steps, int multiprocessors, cudaStream_t stream) {
  return kernels::launch(kernels::compute, static_cast<unsigned>(multiprocessors), stream, steps, nullptr);
}

}  // namespace collbench::detail
