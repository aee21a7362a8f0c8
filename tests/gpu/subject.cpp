// The broken algorithms, and a function on NCCL's own handles, for the GPU tests to run.
#include <collbench/collbench.hpp>
#include <collbench/transport/nccl.hpp>

#include "../../examples/my_ring.hpp"
#include "support/broken.hpp"
#include "support/fused_variants.hpp"

using namespace collbench;

namespace {

/// Writes far outside any allocation.
struct stray {
  static constexpr std::string_view name = "stray";

  void operator()(comm<nccl>& c, call<all_reduce<float>> a) const {
    c.reduce(op::sum{}, view<float>(a.out.data() + 64_GiB, 1, a.out.type()), a.in.first(1), a.in.first(1));
  }
};

enum class launched : std::uint8_t { on_our_stream, on_default_stream, unjoined, joined, invalidly };

/// NCCL's all-reduce, and a kernel of some microseconds that leaves the buffers alone.
class with_kernel {
 public:
  with_kernel(std::string_view called, launched how) : name(called), how_(how) {}

  struct side_stream {
    side_stream() { cudaEventCreateWithFlags(&event, cudaEventDisableTiming); }
    side_stream(const side_stream&) = delete;
    side_stream& operator=(const side_stream&) = delete;
    ~side_stream() { cudaEventDestroy(event); }

    detail::cuda_stream stream;
    cudaEvent_t event = nullptr;
  };

  static side_stream prepare(comm<nccl>& /*c*/, shape /*s*/) { return {}; }

  void operator()(comm<nccl>& c, call<all_reduce<float>> a, side_stream& side) const {
    cudaStream_t ours = c.backend().stream;
    const auto order = [&](cudaStream_t first, cudaStream_t second) {
      cudaEventRecord(side.event, first);
      cudaStreamWaitEvent(second, side.event);
    };
    c.link().native(a);
    const bool aside = how_ == launched::unjoined || how_ == launched::joined;
    if (aside) order(ours, side.stream.get());
    detail::launch_computation(10'000, how_ == launched::invalidly ? 0 : 1,
                               aside                                 ? side.stream.get()
                               : how_ == launched::on_default_stream ? nullptr
                                                                     : ours);
    if (how_ == launched::joined) order(side.stream.get(), ours);
  }

  std::string_view name;

 private:
  launched how_;
};

/// NCCL's all-reduce on a stream that joins the collective's at the end, but does not wait for it at the
/// start.
struct starts_early {
  static constexpr std::string_view name = "starts_early";

  static with_kernel::side_stream prepare(comm<nccl>& /*c*/, shape /*s*/) { return {}; }

  void operator()(comm<nccl>& c, call<all_reduce<float>> a, with_kernel::side_stream& side) const {
    ncclAllReduce(a.in.data(), a.out.data(), a.count, ncclFloat, ncclSum, c.backend().comm,
                  side.stream.get());
    cudaEventRecord(side.event, side.stream.get());
    cudaStreamWaitEvent(c.backend().stream, side.event);
  }
};

/// Stages its input in two slots in turn. The writer counts the calls as they are queued, which a graph
/// freezes, and the reader counts them as they run.
struct frozen_counter {
  static constexpr std::string_view name = "frozen_counter";

  struct staging {
    std::shared_ptr<float> slots;  ///< The two, and then the one that was read.
    std::size_t count = 0;
    std::size_t queued = 0;
    std::size_t run = 0;

    [[nodiscard]] float* slot(std::size_t number) const { return slots.get() + number * count; }
  };

  static staging prepare(comm<nccl>& /*c*/, shape s) {
    void* pinned = nullptr;
    detail::check_cuda(cudaMallocHost(&pinned, (3 * s.count + 1) * sizeof(float)), "cudaMallocHost");
    return {{static_cast<float*>(pinned), cudaFreeHost}, s.count};
  }

  void operator()(comm<nccl>& c, call<all_reduce<float>> a, staging& staged) const {
    const auto read = [](void* state) {
      staging& s = *static_cast<staging*>(state);
      std::copy_n(s.slot(s.run++ % 2), s.count, s.slot(2));
    };
    cuda_memory::copy(staged.slot(staged.queued++ % 2), a.in.data(), a.in.bytes(), c.backend().stream);
    cudaLaunchHostFunc(c.backend().stream, read, &staged);
    cuda_memory::copy(a.out.data(), staged.slot(2), a.out.bytes(), c.backend().stream);
    a.in = a.out;
    c.link().native(a);
  }
};

/// NCCL's all-reduce, on buffers that the window must hold. It leaves its output alone if they lie outside.
struct in_window {
  static constexpr std::string_view name = "in_window";

  void operator()(comm<nccl>& c, call<all_reduce<float>> a) const {
    const nccl::handles handles = c.backend();
    const auto [ranks, stream] = handles;
    const std::size_t offset = handles.offset_of(a.out.data());
    c.count("has_window", handles.window == nullptr ? 0 : 1);
    if (offset < 1_GiB) ncclAllReduce(a.in.data(), a.out.data(), a.count, ncclFloat, ncclSum, ranks, stream);
  }
};

/// No graph can hold a wait for its own stream.
int reduce_and_wait(const float* in, float* out, std::size_t count, ncclComm_t ranks, cudaStream_t stream) {
  const int status = ncclAllReduce(in, out, count, ncclFloat, ncclSum, ranks, stream);
  return status != 0 ? status : static_cast<int>(cudaStreamSynchronize(stream));
}

}  // namespace

COLLBENCH(nccl, all_reduce<float>)
    .algorithms(support::every_broken_algorithm(), my_ring{}, stray{},
                with_kernel("on_our_stream", launched::on_our_stream),
                with_kernel("on_default_stream", launched::on_default_stream),
                with_kernel("unjoined", launched::unjoined), with_kernel("joined", launched::joined),
                with_kernel("invalidly", launched::invalidly))
    .algorithms(in_window{}, starts_early{}, frozen_counter{}, existing("waits", reduce_and_wait),
                existing("says_it_waits", reduce_and_wait).not_capturable())
    .algorithms(existing("like_nccl", ncclAllReduce).also_in_place())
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
COLLBENCH(nccl, support::residual_sum).algorithms(support::fused_variants());
