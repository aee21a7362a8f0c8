// --ranks, -g and -t: starts the ranks that they ask for, or holds a launcher's ranks against them.
#pragma once

#include <collbench/detail/app/command_line.hpp>
#include <collbench/detail/system/launch_command.hpp>
#include <collbench/detail/system/notes_folder.hpp>
#include <collbench/detail/util/shell.hpp>

namespace collbench::detail::app {

/// Each rank gets the same arguments.
inline system::launch_request launch_request_of(const plan::options& o) {
  std::vector<std::string> arguments(o.command.begin() + 1, o.command.end());
  arguments.emplace_back(plan::relaunch_mark);
  return {.ranks = o.launch.total_ranks(),
          .unbound = o.launch.unbound,
          .launcher = o.launch.launcher,
          .arguments = arguments};
}

/// For a process that stays, and reads the ranks' notes. One rank needs no launcher.
inline system::command ranks_command(const plan::options& o, const system::notes_folder& notes) {
  const system::launch_request request = launch_request_of(o);
  system::command c{request.arguments};
  c.words.insert(c.words.begin(), std::filesystem::read_symlink("/proc/self/exe"));
  if (request.ranks > 1) c = system::command_for(request);
  c.environment.emplace_back(system::notes_folder::variable, notes.path());
  return c;
}

/// Of a launch that a child_runner has made with `c`.
inline exit_status status_of_launch(const system::command& c, const system::ended_child& ended) {
  if (ended.interrupted || ended.timed_out) return exit_status::failed;
  if (ended.status == system::not_started)
    throw usage_error(concat(c.words[0], " did not start the ranks; name the launcher with --launcher"));
  return static_cast<exit_status>(ended.status);
}

/// The same command with one rank for each GPU.
inline std::string equivalent_command(const plan::options& o, long long ranks) {
  const bool under_srun = environment("SLURM_STEP_ID") && !environment("OMPI_COMM_WORLD_SIZE");
  std::string command =
      concat(under_srun ? "srun --kill-on-bad-exit" : "mpiexec", " -n ", ranks, " ", shell_word(o.program));
  for (const std::string& word : plan::words_without(o.arguments, {"ranks", "ngpus", "nthreads"}))
    command += " " + shell_word(word);
  return command + " -g 1";
}

inline void require_world_as_asked(const plan::options& o, int world) {
  const plan::launch_options& launch = o.launch;
  if (launch.gpus_per_process() > 1 && !launch.relaunched) {
    const long long ranks = 1LL * world * launch.total_ranks() / std::max(launch.ranks, 1);
    throw usage_error(concat("-g and -t start their own ranks; under a launcher, start ", ranks,
                             " ranks, one for each GPU, with -g 1:\n  ", equivalent_command(o, ranks)));
  }
  if (launch.ranks != 0 && launch.total_ranks() != world) {
    throw usage_error(concat("--ranks asks for ", launch.total_ranks(), ", but ", world,
                             " were started; give either --ranks or a launcher"));
  }
}

}  // namespace collbench::detail::app
