// The command that runs one case of a timed run alone.
#pragma once

#include <collbench/detail/plan/name_filter.hpp>
#include <collbench/detail/plan/run_plan.hpp>
#include <collbench/detail/util/shell.hpp>

namespace collbench::detail::plan {

/// It writes no files, so that it cannot replace those of the whole run.
[[nodiscard]] inline std::string repeat_command(const options& o, int ranks, std::string_view case_name) {
  std::string command = shell_word(o.program);
  for (const std::string& word :
       words_without(o.arguments, {"benchmark_filter", "benchmark_out", "benchmark_out_format", "csv",
                                   "samples", "timeline", "debug", "debugger"}))
    command += " " + shell_word(word);
  if (ranks != o.launch.total_ranks()) command += concat(" --ranks ", ranks);
  return concat(command, " --benchmark_filter=", shell_word(concat("^", literal_pattern(case_name), "$")));
}

/// For the case that `message` names; empty if it names none.
[[nodiscard]] inline std::string repeat_advice(const options& o, int ranks, const run_plan& cases,
                                               std::string_view message) {
  std::string named;
  for (const comparison& compared : cases.comparisons) {
    for (const planned_contender& m : compared.contenders) {
      // One collective's name may end in another's.
      if (m.full_name().size() > named.size() && message.find(m.full_name()) != std::string_view::npos)
        named = m.full_name();
    }
  }
  return named.empty()
             ? ""
             : concat("This runs the case that failed alone:\n  ", repeat_command(o, ranks, named), "\n");
}

}  // namespace collbench::detail::plan
