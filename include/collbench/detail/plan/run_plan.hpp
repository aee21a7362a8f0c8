// What planning hands to measuring and to output. Every rank has the same plan.
#pragma once

#include <collbench/detail/model/result.hpp>
#include <collbench/detail/plan/comparison.hpp>

namespace collbench::detail::plan {

struct run_plan {
  std::vector<comparison> comparisons;
  std::vector<model::skipped_case> skipped;
  std::vector<std::string> notes;
  std::vector<std::shared_ptr<const traffic>> patterns;  ///< What the shapes point to.
  std::size_t filtered_out = 0;                          ///< By --benchmark_filter.
};

inline bool all_checked(std::span<const comparison> comparisons) {
  return std::all_of(comparisons.begin(), comparisons.end(),
                     [](const comparison& c) { return c.collective->checked; });
}

inline model::skipped_case skip(const comparison& c, const planned_contender& planned, std::string reason) {
  return {.name = planned.full_name(),
          .family = concat(c.subject(), ", ", planned.runs->transport_name(), " ", planned.label,
                           c.call.in_place() ? ", in place" : ""),
          .bytes = c.bytes(),
          .reason = std::move(reason)};
}

}  // namespace collbench::detail::plan
