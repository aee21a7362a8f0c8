// The broken algorithms, and a function on NCCL's own handles, for the GPU tests to run.
#include <collbench/collbench.hpp>
#include <collbench/transport/nccl.hpp>

#include "../../examples/my_ring.hpp"
#include "support/broken.hpp"

using namespace collbench;

namespace {

/// Writes far outside any allocation.
struct stray {
  static constexpr std::string_view name = "stray";

  void operator()(comm<nccl>& c, call<all_reduce<float>> a) const {
    c.reduce(op::sum{}, view<float>(a.out.data() + 64_GiB, 1, a.out.type()), a.in.first(1), a.in.first(1));
  }
};

}  // namespace

COLLBENCH(nccl, all_reduce<float>)
    .algorithms(support::every_broken_algorithm(), my_ring{}, stray{})
    .algorithm("raw",
               [](const float* in, float* out, std::size_t count, ncclComm_t ranks, cudaStream_t stream) {
                 return ncclAllReduce(in, out, count, ncclFloat, ncclSum, ranks, stream);
               })
    .algorithm("unmatched", [](const float* /*in*/, float* out, std::size_t count, ncclComm_t ranks,
                               cudaStream_t stream) {
      int rank = 0;
      ncclCommUserRank(ranks, &rank);
      return rank == 0 ? ncclAllReduce(out, out, count, ncclFloat, ncclSum, ranks, stream) : ncclSuccess;
    });
