// The size and arguments of a call.
#pragma once

#include <collbench/core/datatype.hpp>
#include <collbench/core/reduction.hpp>
#include <collbench/core/traffic.hpp>
#include <cstddef>
#include <cstdint>

namespace collbench {

enum class placement : std::uint8_t { out, in };

inline constexpr std::array<std::string_view, 2> placement_names{"out", "in"};

constexpr std::string_view name_of(placement place) {
  return placement_names[static_cast<std::size_t>(place)];
}

/// The arguments of one collective call that all of its ranks share.
struct shape {
  std::size_t count = 0;  ///< Elements, as MPI and NCCL count them: one block where there is one per rank.
  int ranks = 1;
  int root = 0;
  datatype type = datatype::f32;
  reduction op = reduction::none;
  placement place = placement::out;
  const collbench::traffic* traffic = nullptr;  ///< Null for equal blocks.

  [[nodiscard]] constexpr std::size_t width() const { return info(type).width; }
  [[nodiscard]] constexpr bool in_place() const { return place == placement::in; }
  /// The elements in `n` blocks, which is also where block `n` starts.
  [[nodiscard]] constexpr std::size_t blocks(int n) const { return count * static_cast<std::size_t>(n); }

  /// The elements that rank `from` has for rank `to`.
  [[nodiscard]] std::size_t sent(int from, int to) const {
    return traffic == nullptr ? count : traffic->elements(from, to, count, width());
  }

  /// Whether `to` is a neighbour that `from` sends to in neighbour_exchange.
  [[nodiscard]] bool connects(int from, int to) const {
    return traffic == nullptr || traffic->connects(from, to);
  }

  /// The elements in that rank's block of all_gather_v or reduce_scatter_v.
  [[nodiscard]] std::size_t block_of(int rank) const { return sent(0, rank); }

  /// Where that block starts. For `ranks`, it is the length of all blocks together.
  [[nodiscard]] std::size_t start_of(int rank) const {
    std::size_t start = 0;
    for (int earlier = 0; earlier < rank; ++earlier) start += block_of(earlier);
    return start;
  }
};

}  // namespace collbench
