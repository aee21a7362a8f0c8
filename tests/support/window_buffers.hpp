// Buffers in MPI's shared windows, and algorithms that reach into their peers', rightly and wrongly.
#pragma once

#include <array>
#include <atomic>
#include <collbench/collbench.hpp>
#include <collbench/transport/mpi.hpp>
#include <thread>

namespace support {

class window_memory {
 public:
  static constexpr std::string_view name = "window";

  explicit window_memory(const collbench::group& ranks)
      : comm_(MPI_Comm_f2c(ranks.fortran_handle())),
        rank_(static_cast<std::size_t>(ranks.rank())),
        starts_(static_cast<std::size_t>(ranks.size())) {}

  void* allocate(std::size_t bytes) {
    void* mine = nullptr;
    MPI_Win_allocate_shared(static_cast<MPI_Aint>(bytes), 1, MPI_INFO_NULL, comm_, static_cast<void*>(&mine),
                            &window_);
    for (std::size_t rank = 0; rank < starts_.size(); ++rank) {
      MPI_Aint length = 0;
      int unit = 0;
      MPI_Win_shared_query(window_, static_cast<int>(rank), &length, &unit,
                           static_cast<void*>(&starts_[rank]));
    }
    return mine;
  }

  void release(void* /*data*/) { MPI_Win_free(&window_); }

  template <class T>
  [[nodiscard]] T* on(int peer, T* mine) const {
    return reinterpret_cast<T*>(starts_[static_cast<std::size_t>(peer)] +
                                (reinterpret_cast<const char*>(mine) - starts_[rank_]));
  }

 private:
  MPI_Comm comm_;
  std::size_t rank_;
  std::vector<char*> starts_;
  MPI_Win window_ = MPI_WIN_NULL;
};

/// Its counters last from case to case.
class window_with_barrier : public window_memory {
 public:
  explicit window_with_barrier(const collbench::group& ranks)
      : window_memory(ranks),
        counters_(ranks),
        size_(ranks.size()),
        mine_(new(counters_.allocate(64)) std::atomic<std::uint64_t>(0)) {
    ranks.barrier();
  }
  window_with_barrier(const window_with_barrier&) = delete;
  window_with_barrier& operator=(const window_with_barrier&) = delete;
  ~window_with_barrier() { counters_.release(mine_); }

  void barrier() {
    const std::uint64_t number = ++*mine_;
    for (int peer = 0; peer < size_; ++peer) {
      while (*counters_.on(peer, mine_) < number) std::this_thread::yield();
    }
  }

  int cases = 0;

 private:
  window_memory counters_;
  int size_;
  std::atomic<std::uint64_t>* mine_;
};

enum class reach : std::uint8_t { rightly, before_entry, after_exit, beyond_end };

/// Each rank adds up all inputs, or as the root of a gather has all blocks written to its output.
template <reach How>
struct reaches {
  using buffers_from = window_with_barrier;
  static constexpr bool state_serves_smaller_counts = true;

  static constexpr std::string_view name =
      std::array{"reaches_over", "enters_early", "leaves_early", "overruns"}[static_cast<std::size_t>(How)];
  static constexpr bool waits_for_entry = How != reach::before_entry;
  static constexpr bool waits_for_exit = How != reach::after_exit;
  static constexpr std::size_t overrun = How == reach::beyond_end ? 1 : 0;

  [[nodiscard]] static std::string supports(collbench::shape s) {
    return s.in_place() || s.count > 100'000 ? "it takes small cases out of place" : "";
  }

  static void prepare(collbench::comm<collbench::mpi>& c, collbench::shape /*s*/) {
    ++c.allocator<buffers_from>().cases;
  }

  void operator()(collbench::comm<collbench::mpi>& c, collbench::call<collbench::all_reduce<float>> a) const {
    auto& memory = c.allocator<buffers_from>();
    c.count("cases", memory.cases);
    if constexpr (waits_for_entry) memory.barrier();
    for (std::size_t i = 0; i < a.count + overrun; ++i) {
      float sum = 0;
      for (int peer = 0; peer < c.size(); ++peer) sum += memory.on(peer, a.in.data())[i];
      a.out.data()[i] = i < a.count ? sum : 0.5F;
    }
    if constexpr (waits_for_exit) memory.barrier();
  }

  void operator()(collbench::comm<collbench::mpi>& c, collbench::call<collbench::gather<float>> a) const {
    auto& memory = c.allocator<buffers_from>();
    if constexpr (waits_for_entry) memory.barrier();
    std::copy_n(a.in.data(), a.count,
                memory.on(a.root, a.out.data()) + static_cast<std::size_t>(c.rank()) * a.count);
    if constexpr (waits_for_exit) memory.barrier();
  }
};

using reaches_over = reaches<reach::rightly>;
inline constexpr reaches<reach::before_entry> enters_early;
inline constexpr reaches<reach::after_exit> leaves_early;

/// The library's ring on the buffers of `Allocator`.
template <class Allocator>
struct ring_on : collbench::ring {
  static constexpr std::string_view name = Allocator::name;
  using buffers_from = Allocator;
};

struct other_window : window_memory {
  static constexpr std::string_view name = "other_window";
  using window_memory::window_memory;
};

struct exclusive_window : window_memory {
  static constexpr std::string_view name = "exclusive_window";
  static constexpr bool exclusive = true;
  using window_memory::window_memory;
};

}  // namespace support
