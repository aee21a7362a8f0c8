// A one-shot all-reduce for the GPUs of one host. Each rank shows its input to the others through CUDA
// IPC, and one kernel reads and adds all of them.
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

COLLBENCH(nccl, all_reduce<float>).algorithms(native{}, one_shot{}).bytes(16, 1_MiB, 16);
