// Buffers from an algorithm's or a transport's allocator.
#include <collbench/check.hpp>
#include <collbench/detail/system/communicator.hpp>

#include "support/catch.hpp"
#include "support/window_buffers.hpp"

using namespace collbench;

namespace {
namespace allocators {

int ranks_in_job() {
  // A check starts MPI.
  static_cast<void>(check<mpi, barrier>(dissemination{}, {.counts = {0}}));
  return detail::system::communicator::of_all_ranks()->size();
}

struct full_on_last_rank : support::window_memory {
  explicit full_on_last_rank(const group& ranks)
      : window_memory(ranks), last(ranks.rank() + 1 == ranks.size()) {}

  void* allocate(std::size_t bytes) {
    void* data = window_memory::allocate(bytes);
    return last ? nullptr : data;
  }

  bool last;
};

struct askew : support::window_memory {
  explicit askew(const group& ranks) : window_memory(ranks), rank(ranks.rank()) {}

  void* allocate(std::size_t bytes) {
    return static_cast<char*>(window_memory::allocate(bytes + 4096)) + (rank == 0 ? 0 : 64);
  }

  int rank;
};

struct for_one_rank : support::window_memory {
  using window_memory::window_memory;

  static std::string refuses(const group& ranks) { return ranks.rank() == 1 ? "rank 1 is too far" : ""; }
};

/// Its all_gather reads the peers' inputs.
class through_window {
 public:
  static constexpr std::string_view name = "through_window";
  using memory = host_memory;
  using buffers_from = support::window_with_barrier;

  explicit through_window(const group& ranks) : size_(ranks.size()) {}

  static std::string refuses(const shape& s, std::size_t /*largest*/, bool /*native*/) {
    return s.in_place() ? "it runs out of place" : "";
  }

  void use_allocator(buffers_from& window) { window_ = &window; }

  void native(const call<all_gather<float>>& a) {
    window_->barrier();
    for (int peer = 0; peer < size_; ++peer)
      std::copy_n(window_->on(peer, a.in.data()), a.count, a.out.chunk(peer, size_).data());
    window_->barrier();
  }

  static void wait() {}

 private:
  int size_;
  buffers_from* window_ = nullptr;
};

struct wants_other_memory {
  static constexpr std::string_view name = "wants_other_memory";
  using buffers_from = support::other_window;

  void operator()(comm<through_window>& c, call<all_gather<float>> a) const { c.link().native(a); }
};

}  // namespace allocators
}  // namespace

TEST_CASE("an algorithm finds its peers' buffers at the offsets of its own", "[buffers_from]") {
  if (allocators::ranks_in_job() > 3) return;
  CHECK_THAT((check<mpi, all_reduce<float>>(support::reaches_over{}, {.counts = {0, 1, 1500}}).text),
             !has("WRONG") && has("changing sizes"));
  // Only the root has an output, and from 1024 elements on that starts on a page.
  CHECK_THAT((check<mpi, gather<float>>(support::reaches_over{}, {.counts = {700}}).text), has("right "));
  CHECK_THAT((check<allocators::through_window, all_gather<float>>(native{}, {.counts = {700}}).text),
             has("right "));
}

TEST_CASE("a peer's buffers may be used only during the peer's call", "[buffers_from]") {
  if (allocators::ranks_in_job() != 2) return;
  const auto early = has("before the peer has entered the call");
  CHECK_THAT((check<mpi, all_reduce<float>>(support::enters_early, {.counts = {3, 5, 9}}).text),
             has("WRONG") && early);
  CHECK_THAT((check<mpi, gather<float>>(support::enters_early, {.counts = {3, 5, 9}}).text),
             has("WRONG") && early);
  CHECK_THAT((check<mpi, all_reduce<float>>(support::leaves_early, {.counts = {16, 1500, 20'000}}).text),
             has("WRONG"));
  CHECK_THAT(
      (check<mpi, all_reduce<float>>(support::reaches<support::reach::beyond_end>{}, {.counts = {3}}).text),
      has("WRONG") && has("index 3"));
}

TEST_CASE("a case is skipped if its allocator cannot serve it", "[buffers_from]") {
  if (allocators::ranks_in_job() != 2) return;
  const auto report = []<class Allocator>() {
    return check<mpi, all_reduce<float>>(support::ring_on<Allocator>{}, {.counts = {3}}).text;
  };
  CHECK_THAT(report.operator()<allocators::full_on_last_rank>(), has("the allocator window has no room"));
  CHECK_THAT(report.operator()<allocators::askew>(), has("at the same place within a page"));
  CHECK_THAT(report.operator()<allocators::for_one_rank>(), has("rank 1 is too far"));
  CHECK_THAT(
      (check<allocators::through_window, all_gather<float>>(allocators::wants_other_memory{}, {.counts = {3}})
           .text),
      has("needs buffers from other_window, and the transport from window"));
}
