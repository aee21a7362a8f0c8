// The kernels for real-valued inputs. cuda_kernels.cuh includes them.
#pragma once

#include <collbench/memory/arithmetic.hpp>
#include <collbench/memory/cuda_grid.cuh>
#include <collbench/memory/cuda_launch.hpp>

namespace collbench::detail {
namespace kernels {

/// The host adds up the blocks' totals, so that the sums do not depend on the order in which blocks run.
template <std::copyable Total>
__device__ void store_total_of_block(const Total& mine, Total* of_blocks) {
  // Shared variables cannot have initialisers.
  __shared__ __align__(8) unsigned char room[threads * sizeof(Total)];
  auto* const of_threads = reinterpret_cast<Total*>(room);
  of_threads[threadIdx.x] = mine;
  for (unsigned half = threads / 2; half != 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) of_threads[threadIdx.x].add(of_threads[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) of_blocks[blockIdx.y * gridDim.x + blockIdx.x] = of_threads[0];
}

template <std::unsigned_integral Element>
__device__ void visit_stream(const stream_pass& p, const stream_segment& s, const stream_visit& v,
                             stream_errors& found) {
  Element* const data = reinterpret_cast<Element*>(p.over.base + v.offset);
  const auto* const values = reinterpret_cast<const Element*>(s.values);
  for (std::size_t i = std::size_t{blockIdx.x} * threads + threadIdx.x; i < v.count;
       i += gridDim.x * threads) {
    bool wrong = false;
    if (p.over.check && values != nullptr) {
      wrong = __ldcg(data + i) != values[v.checked_from + i];
    } else if (p.over.check) {
      const double error = fabs(error_of(__ldcg(data + i), p.format, s, v.checked_from + i));
      const double truth = s.reference[v.checked_from + i];
      wrong = exceeds(error, s.largest_error);
      found.add({error * error, truth * truth, error, 1});
    }
    if (wrong) {
      found.add({.first_wrong = v.offset + i * sizeof(Element)});
    } else if (v.writes) {
      __stcg(data + i, values != nullptr ? values[v.written_from + i] : static_cast<Element>(p.poison));
    }
  }
}

template <std::unsigned_integral Element>
__global__ void __launch_bounds__(threads)
    run_stream_pass(stream_pass p, const stream_segment* segments, stream_errors* of_blocks) {
  stream_errors found;
  for (std::size_t slot = blockIdx.y; slot < p.over.slots; slot += gridDim.y) {
    for (std::size_t index = 0; index < p.over.segments; ++index) {
      const stream_segment s = segments[p.over.first_segment + index];
      visit_stream<Element>(p, s, visit_of(p, s, slot), found);
    }
  }
  store_total_of_block(found, of_blocks);
}

/// A double and what rounding it lost, since a GPU has no long double. The intrinsics are never fused.
struct two_doubles {
  double value = 0;
  double remainder = 0;

  __device__ void take(reduction op, double other) {
    const double before = value;
    if (op == reduction::prod) {
      value = __dmul_rn(before, other);
      remainder = fma(remainder, other, fma(before, other, -value));
    } else if (op == reduction::min || op == reduction::max) {
      value = op == reduction::min ? fmin(before, other) : fmax(before, other);
    } else {
      value = __dadd_rn(before, other);
      const double arrived = value - before;
      remainder += (before - (value - arrived)) + (other - arrived);
    }
  }

  __device__ void divide(double by) {
    const double before = value;
    value = before / by;
    remainder = (fma(-value, by, before) + remainder) / by;
  }
};

/// With a null `to`, it only summarises.
template <std::unsigned_integral Element>
__global__ void __launch_bounds__(threads) draw_stream(stream_recipe r, void* to, stream_summary* of_blocks) {
  stream_summary all;
  for (std::size_t i = std::size_t{blockIdx.x} * threads + threadIdx.x; i < r.length;
       i += gridDim.x * threads) {
    const auto element_of = [&](int rank) {
      return rounded_to<Element>(r.values.value(distribution::key_of(r.seed, rank, 0), r.from + i), r.format);
    };
    const auto reach_of = [&](double value) { return larger(r.op == reduction::prod ? 1 : 0, value); };
    const Element first = element_of(r.first_rank);
    two_doubles result{value_of(first, r.format)};
    two_doubles reach{reach_of(result.value)};
    for (int rank = r.first_rank + 1; rank < r.first_rank + r.ranks; ++rank) {
      const double value = value_of(element_of(rank), r.format);
      result.take(r.op, value);
      reach.take(r.op, reach_of(value));
    }
    if (r.op == reduction::avg) result.divide(r.ranks);
    all.add({result.value, reach.value, result.value * result.value});
    if (to == nullptr) continue;
    if (r.stores == stream_recipe::part::elements) {
      static_cast<Element*>(to)[i] = first;
    } else {
      static_cast<double*>(to)[i] =
          r.stores == stream_recipe::part::reference ? result.value : result.remainder;
    }
  }
  store_total_of_block(all, of_blocks);
}

}  // namespace kernels

cudaError_t launch_stream_pass(const stream_pass& p, const stream_segment* segments, stream_errors* found,
                               unsigned blocks, unsigned slot_groups, cudaStream_t stream) {
  using namespace kernels;
  const auto kernel = p.over.width == 1   ? run_stream_pass<std::uint8_t>
                      : p.over.width == 2 ? run_stream_pass<std::uint16_t>
                      : p.over.width == 4 ? run_stream_pass<std::uint32_t>
                                          : run_stream_pass<std::uint64_t>;
  return launch(kernel, dim3(blocks, slot_groups), stream, p, segments, found);
}

cudaError_t launch_draw(const stream_recipe& recipe, void* to, stream_summary* found, unsigned blocks,
                        cudaStream_t stream) {
  using namespace kernels;
  const auto kernel = recipe.width == 1   ? draw_stream<std::uint8_t>
                      : recipe.width == 2 ? draw_stream<std::uint16_t>
                      : recipe.width == 4 ? draw_stream<std::uint32_t>
                                          : draw_stream<std::uint64_t>;
  return launch(kernel, blocks, stream, recipe, to, found);
}

}  // namespace collbench::detail
