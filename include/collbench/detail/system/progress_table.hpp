// Memory that the ranks of one host share, where each shows how far it has come. The watchdog reads it
// without MPI, which is of no use once a rank hangs.
#pragma once

#include <array>
#include <atomic>
#include <collbench/detail/system/shared_pages.hpp>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <string_view>

namespace collbench::detail::system {

enum class phase : std::uint8_t {
  idle,
  elsewhere,
  sit_out,
  connect,
  prepare,
  buffers,
  arrive,
  call,
  leave,
  collect
};

struct phase_words {
  std::string_view name;
  std::string_view rank_is;
};

constexpr phase_words words_for(phase p) {
  return std::array<phase_words, 10>{
      {{"idle", "waiting for the next case"},
       {"idle", "between cases"},
       {"idle", "not in this case, waiting for the hosts that are"},
       {"connect", "setting up or closing a transport"},
       {"prepare", "preparing the case"},
       {"buffers", "filling or checking buffers"},
       {"start", "arrived, waiting for the others to start the call"},
       {"call", "inside the call"},
       {"finish", "arrived, waiting for the others to finish the call"},
       {"collect", "arrived, collecting the samples"}}}[static_cast<std::size_t>(p)];
}

/// Fits in one lock-free word. `step` counts the phases entered in this case.
struct alignas(8) position {
  std::uint32_t step = 0;
  std::uint16_t contender = 0;
  phase now = phase::idle;
  bool warming_up = false;

  bool operator==(const position&) const = default;
};

class progress_table {
 public:
  /// On cache lines of its own, so that one rank's store costs no other rank a miss.
  struct alignas(128) entry {
    std::atomic<position> at{};
    std::atomic<std::uint32_t> pulse{0};  ///< Rises while the process runs at all.
    std::atomic<bool> ready_to_exit{false};
  };

  struct alignas(128) ending {
    std::atomic<bool> claimed{false};
    std::atomic<int> status{0};  ///< Set once the message is complete.
    std::atomic<bool> told{false};
    std::atomic<bool> crashed{false};
    std::atomic<bool> crash_described{false};
    std::atomic<bool> crash_saved{false};
    std::atomic<bool> go{false};
    bool by_signal = false;
    std::array<char, 4000> message{};
    std::array<char, 4000> crash{};
  };

  explicit progress_table(const communicator& host)
      : pages_(host, sizeof(ending) + static_cast<std::size_t>(host.size()) * sizeof(entry)),
        end_(static_cast<ending*>(pages_.data())),
        entries_(reinterpret_cast<entry*>(end_ + 1), static_cast<std::size_t>(host.size())) {
    static_assert(std::atomic<position>::is_always_lock_free);
    if (host.leads()) {
      std::construct_at(end_);
      std::uninitialized_value_construct(entries_.begin(), entries_.end());
    }
    host.barrier();
  }
  [[nodiscard]] std::span<entry> entries() const { return entries_; }
  [[nodiscard]] ending& end() const { return *end_; }

 private:
  shared_pages pages_;
  ending* end_;
  std::span<entry> entries_;
};

}  // namespace collbench::detail::system
