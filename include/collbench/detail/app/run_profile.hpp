// Rank 0's part under --profile. It prints a line for each case, and no times, which a profiler distorts.
#pragma once

#include <collbench/detail/measure/protocol.hpp>
#include <collbench/detail/output/header.hpp>
#include <collbench/detail/plan/run_plan.hpp>
#include <collbench/detail/system/complain.hpp>
#include <cstdio>

namespace collbench::detail::app {

inline exit_status run_profile(const plan::run_plan& cases, measure::protocol& ranks) {
  for (const std::string& line : output::skip_lines(cases.skipped)) std::puts(line.c_str());
  bool any_called = false;
  bool any_wrong = false;
  for (std::size_t compared = 0; compared < cases.comparisons.size(); ++compared) {
    const std::vector<model::result> results = ranks.command(compared);
    for (std::size_t m = 0; m < results.size(); ++m) {
      const std::string& name = cases.comparisons[compared].contenders[m].name;
      const bool called = results[m].ended == model::case_status::measured;
      const bool wrong = results[m].ended == model::case_status::wrong;
      std::puts((called ? concat("called ", name)
                        : concat(wrong ? "WRONG " : "skipped ", name, ": ", results[m].reason))
                    .c_str());
      any_called = any_called || called;
      any_wrong = any_wrong || wrong;
    }
    std::fflush(stdout);
  }
  if (any_wrong) return exit_status::wrong_result;
  if (any_called) return exit_status::ok;
  system::complain("nothing was called: the options leave no case that can run");
  return exit_status::bad_usage;
}

}  // namespace collbench::detail::app
