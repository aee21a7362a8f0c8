// A right schedule as it is run: in rounds, each of which has both ends of its messages.
#pragma once

#include <collbench/detail/schedule/program.hpp>

namespace collbench::detail::schedule {

struct message {
  bool sends;
  std::size_t peer;
  chunk_ref at;
  std::size_t count;
  std::size_t sender;  ///< The step, by which both ends put a round's messages into the same order.
};

/// target = left, or left op right.
struct local_step {
  bool reduces;
  chunk_ref target;
  chunk_ref left;
  chunk_ref right;
  std::size_t count;
};

/// One exchange, and then the local steps. Round 0 has no messages.
struct round {
  std::size_t number = 0;
  std::vector<message> messages{};
  std::vector<local_step> steps{};
};

/// In place, they name only the larger of input and output, and the input if both are as large.
struct placed_rounds {
  placement place = placement::out;
  std::size_t root = 0;
  std::size_t scratch_chunks = 0;           ///< The most that a rank needs.
  std::vector<std::vector<round>> ranks{};  ///< Without those in which the rank does nothing.
};

struct checked_schedule : scope {
  std::vector<placed_rounds> forms{};

  /// Null if it does not serve that placement.
  [[nodiscard]] const placed_rounds* form(placement place) const {
    for (const placed_rounds& each : forms) {
      if (each.place == place) return &each;
    }
    return nullptr;
  }
};

}  // namespace collbench::detail::schedule
