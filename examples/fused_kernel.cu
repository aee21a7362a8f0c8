// all_reduce + residual + RMSNorm on the GPUs of one host: as NCCL's call and a kernel, and as one kernel.
#include <collbench/transport/nccl.hpp>
#include <cub/block/block_reduce.cuh>

#include "mailboxes.cuh"
#include "rms_norm.hpp"

using norm_call = cb::call<all_reduce_rms_norm>;

namespace {

constexpr std::size_t width = all_reduce_rms_norm::row_width;

struct buffers {
  explicit buffers(const norm_call& a)
      : in(a.in.data()),
        residual(a.operands[0].data()),
        weight(a.operands[1].data()),
        out(a.out.data()),
        new_residual(a.further_outputs[0].data()),
        count(a.count) {}

  const float *in, *residual, *weight;
  float *out, *new_residual;
  std::size_t count;
};

// Each block takes whole rows. `sum(i)` is element i of the all-reduce.
template <class Sum>
__device__ void normalise_rows(const buffers& b, Sum sum) {
  using block_sum = cub::BlockReduce<float, threads>;
  __shared__ block_sum::TempStorage storage;
  __shared__ float scale;
  for (std::size_t row = blockIdx.x * width; row < b.count; row += gridDim.x * width) {
    float squares = 0;
    for (std::size_t i = row + threadIdx.x; i < row + width; i += threads) {
      const float x = b.new_residual[i] = sum(i) + b.residual[i];
      squares += x * x;
    }
    squares = block_sum(storage).Sum(squares);
    if (threadIdx.x == 0) scale = rsqrtf(squares / width + all_reduce_rms_norm::epsilon);
    __syncthreads();
    for (std::size_t i = threadIdx.x; i < width; i += threads)
      b.out[row + i] = b.new_residual[row + i] * scale * b.weight[i];
    __syncthreads();
  }
}

__global__ void normalise(buffers b) {
  normalise_rows(b, [&](std::size_t i) { return b.out[i]; });
}

__global__ void add_and_normalise(mailboxes boxes, int rank, int ranks, buffers b) {
  const unsigned call = this_call(boxes, rank);
  for (std::size_t row = blockIdx.x * width; row < b.count; row += blocks * width) {
    for (std::size_t i = row + threadIdx.x; i < row + width; i += threads)
      boxes.of[rank]->vector(call, boxes.capacity)[i] = b.in[i];
  }
  wait_for_all_ranks(boxes, rank, ranks, call);
  normalise_rows(b, [&](std::size_t i) {
    float sum = 0;
    for (int peer = 0; peer < ranks; ++peer) sum += boxes.of[peer]->vector(call, boxes.capacity)[i];
    return sum;
  });
}

}  // namespace

struct unfused {
  static constexpr std::string_view name = "unfused";

  void operator()(cb::comm<cb::nccl>& c, const norm_call& a) const {
    c.link().native(cb::call<cb::all_reduce<float>>{.in = a.in, .out = a.out, .count = a.count, .op = a.op});
    if (a.count != 0) normalise<<<a.count / width, threads, 0, c.backend().stream>>>(buffers(a));
  }
};

struct fused {
  static constexpr std::string_view name = "fused";
  static constexpr bool state_serves_smaller_counts = true;

  static std::string supports(cb::shape s) { return s.ranks > most_ranks ? "it has room for 8 ranks" : ""; }

  static shared_mailboxes prepare(cb::comm<cb::nccl>& c, cb::shape s) { return {c.group(), s.count}; }

  void operator()(cb::comm<cb::nccl>& c, const norm_call& a, shared_mailboxes& shared) const {
    add_and_normalise<<<blocks, threads, 0, c.backend().stream>>>(shared.boxes, c.rank(), c.size(),
                                                                  buffers(a));
  }
};

COLLBENCH(cb::nccl, all_reduce_rms_norm).algorithms(unfused{}, fused{}).bytes(4096, 1 << 20, 4);
