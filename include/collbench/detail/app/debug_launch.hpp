// --debug with --ranks: starts the ranks in the background, and a debugger for one of them on the terminal.
#pragma once

#include <collbench/detail/app/start_ranks.hpp>
#include <collbench/detail/system/debugger.hpp>

namespace collbench::detail::app {

/// The job does not outlast the debugger, since no watchdog would end it.
inline exit_status run_with_debugger(const plan::options& o) {
  const system::child_runner runner;
  const system::notes_folder folder("collbench-debug");
  std::optional<clock::time_point> debugger_ended;
  const auto has_served = [&] {
    if (debugger_ended) return seconds_since(*debugger_ended) > 3;
    const std::string process = folder.read(system::waiting_rank_note);
    if (process.empty()) return false;
    runner.run_on_terminal({{"sh", "-c", concat("exec ", o.launch.debugger, " -p ", process)}});
    debugger_ended = clock::now();
    return false;
  };
  const system::command ranks = ranks_command(o, folder);
  return status_of_launch(ranks, runner.run(ranks, system::same_outputs, HUGE_VAL, has_served));
}

}  // namespace collbench::detail::app
