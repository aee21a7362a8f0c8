// Which of a step's calls its time goes to.
#pragma once

#include <cstddef>
#include <string>

namespace collbench::detail::model {

/// All calls of a step that have the same arguments, as one contender makes them.
struct step_share {
  std::string call;
  std::size_t times = 0;
  std::string algorithm;
  double time = 0;     ///< Of one call, where only such calls follow one another.
  std::string best{};  ///< The contender that is clearly faster at it, and by most; empty if none is.
  double best_time = 0;

  [[nodiscard]] double total() const { return time * static_cast<double>(times); }
};

}  // namespace collbench::detail::model
