// The order of the contenders' turns, and the untimed turns between them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

namespace collbench::detail::stats {

/// The order in which contenders take their turns, round after round. A cycle of rounds holds the rows of a
/// Williams design equally often, so every contender has every position, and follows every other contender,
/// equally often. Cycles are long and shuffled, because the intervals assume independent rounds: in a
/// short one such as ABBA, anything periodic would favour the same contender in both.
class turn_order {
 public:
  turn_order(std::size_t contenders, std::uint64_t seed)
      : names_(contenders), order_(contenders), random_(seed) {
    std::iota(names_.begin(), names_.end(), 0);
    while (rows_.size() < shortest_cycle) {
      for (std::size_t row = 0; row < (contenders % 2 == 0 ? contenders : 2 * contenders); ++row)
        rows_.push_back(row);
    }
  }

  [[nodiscard]] std::size_t cycle() const { return rows_.size(); }

  const std::vector<std::size_t>& next() {
    if (round_ == 0) {
      std::shuffle(names_.begin(), names_.end(), random_);
      std::shuffle(rows_.begin(), rows_.end(), random_);
    }
    const std::size_t n = names_.size();
    const std::size_t row = rows_[round_];
    round_ = (round_ + 1) % cycle();
    for (std::size_t turn = 0; turn < n; ++turn) {
      const std::size_t zigzag = turn % 2 == 1 ? (turn + 1) / 2 : n - turn / 2;
      order_[row < n ? turn : n - 1 - turn] = names_[(zigzag + row) % n];
    }
    return order_;
  }

 private:
  static constexpr std::size_t shortest_cycle = 32;

  std::vector<std::size_t> names_;
  std::vector<std::size_t> rows_;
  std::vector<std::size_t> order_;
  std::mt19937_64 random_;
  std::size_t round_ = 0;
};

/// Buffers of this size leave nothing in a cache that the next turn could find.
inline constexpr std::size_t beyond_caches = std::size_t{32} << 20U;

/// The untimed turns before a timed one in a comparison, from a random `draw`. Where caches matter, a timed
/// turn follows one of the same contender. With a fixed number of those, a cost that recurs with some period
/// could always miss the timed turn, or always hit it. With none, it can do neither.
constexpr std::size_t untimed_turns(bool follows_itself, std::size_t bytes, std::uint64_t draw) {
  if (follows_itself || bytes >= beyond_caches) return 0;
  return draw % 3 == 0 ? 2 : 1;
}

}  // namespace collbench::detail::stats
