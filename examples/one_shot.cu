// Two one-shot all-reduces for the GPUs of one host, in which one kernel reads and adds the inputs of all
// ranks. The first copies its input to where the others can see it. The second has its buffers there already.
#include <collbench/collbench.hpp>
#include <collbench/transport/nccl.hpp>

#include "mailboxes.cuh"

using namespace collbench;

namespace {

__global__ void add_all_inputs(mailboxes boxes, int rank, int ranks, const float* in, float* out,
                               std::size_t count) {
  const unsigned call = this_call(boxes, rank);
  const std::size_t first = blockIdx.x * threads + threadIdx.x;
  for (std::size_t i = first; i < count; i += blocks * threads)
    boxes.of[rank]->vector(call, boxes.capacity)[i] = in[i];
  wait_for_all_ranks(boxes, rank, ranks, call);
  for (std::size_t i = first; i < count; i += blocks * threads) {
    float sum = 0;
    for (int peer = 0; peer < ranks; ++peer) sum += boxes.of[peer]->vector(call, boxes.capacity)[i];
    out[i] = sum;
  }
}

struct inputs {
  const float* of[most_ranks];
};

__global__ void add_inputs_directly(mailboxes boxes, int rank, int ranks, inputs in, float* out,
                                    std::size_t count) {
  const unsigned call = this_call(boxes, rank);
  // A peer's input is valid only from when the peer enters the call until it returns.
  wait_for_all_ranks(boxes, rank, ranks, call);
  for (std::size_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads) {
    float sum = 0;
    for (int peer = 0; peer < ranks; ++peer) sum += in.of[peer][i];
    out[i] = sum;
  }
  wait_for_all_ranks(boxes, rank, ranks, call + 1);
}

}  // namespace

struct one_shot {
  static constexpr std::string_view name = "one_shot";
  static constexpr bool state_serves_smaller_counts = true;

  static std::string supports(shape s) { return s.ranks > most_ranks ? "it has room for 8 ranks" : ""; }

  static shared_mailboxes prepare(comm<nccl>& c, shape s) { return {c.group(), s.count}; }

  void operator()(comm<nccl>& c, call<all_reduce<float>> a, shared_mailboxes& shared) const {
    add_all_inputs<<<blocks, threads, 0, c.backend().stream>>>(shared.boxes, c.rank(), c.size(), a.in.data(),
                                                               a.out.data(), a.count);
  }
};

struct ipc_memory_with_flags : ipc_memory {
  explicit ipc_memory_with_flags(const group& ranks) : ipc_memory(ranks), flags(ranks, 0) {}

  shared_mailboxes flags;
};

struct no_copy {
  static constexpr std::string_view name = "no_copy";
  using buffers_from = ipc_memory_with_flags;

  static std::string supports(shape s) {
    return s.in_place() ? "it would overwrite what its peers are reading" : one_shot::supports(s);
  }

  void operator()(comm<nccl>& c, call<all_reduce<float>> a) const {
    const auto& memory = c.allocator<buffers_from>();
    inputs in{};
    for (int peer = 0; peer < c.size(); ++peer) in.of[peer] = memory.on(peer, a.in.data());
    add_inputs_directly<<<blocks, threads, 0, c.backend().stream>>>(memory.flags.boxes, c.rank(), c.size(),
                                                                    in, a.out.data(), a.count);
  }
};

COLLBENCH(nccl, all_reduce<float>).algorithms(native{}, one_shot{}, no_copy{}).bytes(16, 1_MiB, 16);
