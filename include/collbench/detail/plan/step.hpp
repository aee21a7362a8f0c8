// A workload's step, as it is planned for a job.
#pragma once

#include <collbench/detail/plan/comparison.hpp>

namespace collbench::detail::plan {

/// All calls of a step that have the same arguments.
struct distinct_call {
  comparison alone;  ///< The call by itself, with each algorithm that makes it.
  std::size_t times = 0;
  std::vector<std::size_t> made_by{};  ///< For each of the step's contenders, its algorithm in `alone`.

  [[nodiscard]] const planned_contender& algorithm_of(std::size_t m) const {
    return alone.contenders[made_by[m]];
  }

  /// Such as "all_reduce f32 sum, 1 MiB, in place, groups of 8".
  [[nodiscard]] std::string description() const {
    const std::string& topology = alone.topology.name;
    return concat(alone.subject(), alone.collective->has_sizes ? ", " + format_size(alone.bytes()) : "",
                  alone.call.root == 0 ? "" : concat(", root ", alone.call.root),
                  alone.call.in_place() ? ", in place" : "", topology == "world" ? "" : ", " + topology);
  }
};

struct workload_step {
  std::vector<distinct_call> calls;
  std::vector<std::size_t> order;      ///< The step, as places in `calls`.
  std::vector<std::string> stand_ins;  ///< By contender: the calls that a default makes for it, in words.
};

}  // namespace collbench::detail::plan
