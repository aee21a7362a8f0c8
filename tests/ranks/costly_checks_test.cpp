// Faults that real kernels have shipped, each right in the grid of cases.
#include <array>
#include <atomic>
#include <collbench/check.hpp>
#include <collbench/detail/system/communicator.hpp>
#include <collbench/transport/mpi.hpp>
#include <thread>

#include "support/catch.hpp"

using namespace collbench;

namespace {

using float_sum = all_reduce<float>;

/// For each rank, in memory that all of them address: a counter of calls, and room for two vectors.
class shared_slots {
 public:
  shared_slots(MPI_Comm ranks, std::size_t count) : capacity(count) {
    void* mine = nullptr;
    MPI_Win_allocate_shared(static_cast<MPI_Aint>(64 + 8 * count), 1, MPI_INFO_NULL, ranks,
                            static_cast<void*>(&mine), &window_);
    new (mine) std::atomic<std::uint32_t>(0);
    int size = 0;
    MPI_Comm_size(ranks, &size);
    for (int rank = 0; rank < size; ++rank) {
      MPI_Aint bytes = 0;
      int unit = 0;
      MPI_Win_shared_query(window_, rank, &bytes, &unit, static_cast<void*>(&starts_.emplace_back()));
    }
    MPI_Barrier(ranks);
  }
  shared_slots(const shared_slots&) = delete;
  shared_slots& operator=(const shared_slots&) = delete;
  ~shared_slots() { MPI_Win_free(&window_); }

  [[nodiscard]] std::atomic<std::uint32_t>& arrived(int rank) const {
    return *reinterpret_cast<std::atomic<std::uint32_t>*>(start(rank));
  }
  [[nodiscard]] float* vectors(int rank) const { return reinterpret_cast<float*>(start(rank) + 64); }

  std::size_t capacity;
  std::uint32_t calls = 0;

 private:
  [[nodiscard]] std::byte* start(int rank) const { return starts_[static_cast<std::size_t>(rank)]; }

  MPI_Win window_ = MPI_WIN_NULL;
  std::vector<std::byte*> starts_;
};

/// Each rank shows its input in one of two slots, and adds up both ranks'.
struct two_slots {
  static constexpr std::string_view name = "two_slots";
  static constexpr bool state_serves_smaller_counts = true;

  bool offset_from_count = false;
  std::uint32_t counter_mask = ~0U;

  static std::string supports(shape s) { return s.ranks == 2 && s.count <= 32768 ? "" : "it has no room"; }

  static shared_slots prepare(comm<mpi>& c, shape s) { return {c.backend(), s.count}; }

  void operator()(comm<mpi>& c, call<float_sum> a, shared_slots& slots) const {
    const std::uint32_t round = ++slots.calls & counter_mask;
    const std::size_t offset = round % 2 * (offset_from_count ? a.count : slots.capacity);
    std::copy_n(a.in.data(), a.count, slots.vectors(c.rank()) + offset);
    slots.arrived(c.rank()) = slots.calls;
    while (slots.arrived(1 - c.rank()) < round) std::this_thread::yield();
    for (std::size_t i = 0; i < a.count; ++i)
      a.out.data()[i] = slots.vectors(0)[offset + i] + slots.vectors(1)[offset + i];
  }
};

/// Its code for large messages leaves out what does not fill a vector of four.
struct drops_large_tail {
  static constexpr std::string_view name = "drops_large_tail";

  static std::string supports(shape s) { return s.ranks == 1 ? "" : "one rank is enough"; }

  void operator()(comm<mpi>& c, call<float_sum> a) const {
    const std::size_t count = a.count > 1'000'000 ? a.count / 4 * 4 : a.count;
    c.copy(a.out.first(count), a.in.first(count));
  }
};

bool has_two_ranks() { return detail::system::communicator::of_all_ranks()->size() == 2; }

}  // namespace

TEST_CASE("two slots whose offset follows from the count fail when sizes change", "[costly]") {
  const two_slots faulty{.offset_from_count = true};
  CHECK_THAT((check<mpi, float_sum>(faulty, {.counts = {4096}}).text), !has("WRONG"));
  if (!has_two_ranks()) return;
  CHECK_THAT((check<mpi, float_sum>(faulty).text), has("2 ranks, calls of changing size, one rank slow: "));
}

TEST_CASE("a counter of 16 bits fails after 65,535 calls, and one of 32 does not", "[costly]") {
  if (!has_two_ranks()) return;
  const check_report report =
      check<mpi, float_sum>(std::array{two_slots{.counter_mask = 0xffff}, two_slots{}}, {.timeout = 600});
  CHECK_THAT(report.text, has("2 ranks, count 16, among calls 65281 to 65536 in a row: ") &&
                              has("changing sizes, special values, 65792 calls in a row") &&
                              has("1 of 2 wrong"));
}

TEST_CASE("code for large messages is reached, in the largest group that the algorithm takes", "[costly]") {
  if (!has_two_ranks()) return;
  CHECK_THAT((check<mpi, float_sum>(drops_large_tail{}).text),
             has("1 rank, count 10556587: rank 0, output index 10556584"));
}

TEST_CASE("a function that needs aligned buffers gets no others", "[costly][quick]") {
  const existing picky("picky", [](const float* in, float* out, int count, MPI_Comm ranks) {
    const bool aligned = reinterpret_cast<std::uintptr_t>(out) % 16 == 0;
    return MPI_Allreduce(in, out, aligned ? count : 0, MPI_FLOAT, MPI_SUM, ranks);
  });
  CHECK_THAT((check<mpi, float_sum>(picky, {.counts = {5}}).text), has("unaligned buffers"));
  CHECK(check<mpi, float_sum>(picky.aligned_to(16), {.counts = {5}}));
  CHECK_THAT((check<mpi, float_sum>(picky.aligned_to(4096), {.counts = {5}}).text),
             has("needs buffers that are aligned to 4096 bytes"));
}

TEST_CASE("a lossy contender gets no special values, but its bits are compared", "[costly]") {
  if (!has_two_ranks()) return;
  const existing plain("plain", [](const float* in, float* out, int count, MPI_Comm ranks) {
    return MPI_Allreduce(in, out, count, MPI_FLOAT, MPI_SUM, ranks);
  });
  CHECK_THAT((check<mpi, float_sum>(plain.within(0.01), {.counts = {5, 64}}).text),
             has(": 4 cases, changing sizes (") && has("same bits on every rank: yes"));
}
