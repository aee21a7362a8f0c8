// The command that starts a job with Open MPI's mpirun, Hydra, srun or Cray's PALS.
#pragma once

#include <collbench/detail/system/checked_output.hpp>
#include <collbench/detail/system/child_process.hpp>
#include <collbench/detail/system/launcher.hpp>
#include <collbench/detail/util/secrets.hpp>

namespace collbench::detail::system {

/// Whether the variable is a secret, has one in its value, or has what stands in for one.
[[nodiscard]] inline bool holds_secret(std::string_view variable, std::string_view value) {
  return value_to_store(variable, value).find(secret_stand_in) != std::string::npos;
}

/// What a launcher is asked to start.
struct job_request {
  std::string program;
  std::size_t ranks = 1;
  std::optional<std::string> map_by{};  ///< In the launcher's own words, as is `bind_to`.
  std::optional<std::string> bind_to{};
  environment_changes variables{};  ///< Of the ranks.
  bool exports_all = true;          ///< srun passes on the environment even where its default is not to.
};

struct launcher {
  launcher_kind kind;
  std::vector<std::string> words;  ///< Its name, and the user's options for it.

  /// The program's arguments are to be appended.
  [[nodiscard]] command command_for(const job_request& job) const {
    // The user's options come after ours, and so overrule them.
    command c{{words[0]}};
    if (kind == launcher_kind::srun) add(c, {"--kill-on-bad-exit"});
    // PALS would run a copy of the program, from another path in each launch.
    if (kind == launcher_kind::pals) add(c, {"--no-transfer"});
    if (kind == launcher_kind::open_mpi) {
      for (const char* name : {"OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"})
        c.environment.emplace_back(name, environment(name).value_or("1"));
      if (words.size() == 1) add(c, {"--oversubscribe"});
    }
    c.words.insert(c.words.end(), words.begin() + 1, words.end());
    add(c, {"-n", concat(job.ranks)});
    if (job.map_by) add_option(c, {"--map-by", "-map-by", "--distribution", "--ppn"}, *job.map_by);
    if (job.bind_to) add_option(c, {"--bind-to", "-bind-to", "--cpu-bind", "--cpu-bind"}, *job.bind_to);
    std::string exported = "--export=ALL";
    for (const auto& [name, value] : job.variables) {
      c.environment.emplace_back(name, std::nullopt);
      if (value) pass_variable(c, name, *value, exported);
    }
    if (kind == launcher_kind::srun && job.exports_all) add(c, {exported});
    add(c, {job.program});
    return c;
  }

 private:
  static void add(command& c, std::initializer_list<std::string> more) {
    c.words.insert(c.words.end(), more);
  }

  /// `spellings` are in the order of launcher_kind.
  void add_option(command& c, const std::array<const char*, 4>& spellings, const std::string& value) const {
    const char* option = spellings.at(static_cast<std::size_t>(kind));
    kind == launcher_kind::srun ? add(c, {concat(option, "=", value)}) : add(c, {option, value});
  }

  void pass_variable(command& c, const std::string& name, const std::string& value,
                     std::string& exported) const {
    const std::string assignment = concat(name, "=", value);
    // Every user of a host can read a command's words, and srun's --export would cut a value at its commas.
    if (holds_secret(name, value) || (kind == launcher_kind::srun && name != "LD_PRELOAD")) {
      // All launchers but Open MPI's pass on their own environment.
      c.environment.back().second = value;
      if (kind == launcher_kind::open_mpi) add(c, {"-x", name});
    } else if (kind == launcher_kind::srun) {
      exported += "," + assignment;
    } else if (kind == launcher_kind::hydra) {
      add(c, {"-genv", name, value});
    } else {
      add(c, {kind == launcher_kind::open_mpi ? "-x" : "--env", assignment});
    }
  }
};

/// More ranks of this program, as --ranks asks for them.
struct launch_request {
  int ranks = 1;
  bool unbound = false;
  std::string launcher;  ///< Empty to find it.
  std::vector<std::string> arguments;
};

[[nodiscard]] inline command command_for(const launch_request& request) {
  const std::string name = request.launcher.empty() ? find_launcher() : request.launcher;
  const launcher starter{kind_by_path(name), {name}};
  job_request job{.program = std::filesystem::read_symlink("/proc/self/exe"),
                  .ranks = static_cast<std::size_t>(request.ranks),
                  .exports_all = false};
  // Hydra binds nothing unless it is asked to.
  if (request.unbound && starter.kind != launcher_kind::hydra) job.bind_to = "none";
  command c = starter.command_for(job);
  c.words.insert(c.words.end(), request.arguments.begin(), request.arguments.end());
  return c;
}

/// A launcher drops the ranks' output without a word if it cannot write it.
inline void check_launcher_output() {
  if (isatty(STDOUT_FILENO) == 0) continue_in_child_with_checked_output();
}

/// Does not return: the exit status is the launcher's.
[[noreturn]] inline void become_launcher(const launch_request& request) {
  command c = command_for(request);
  check_launcher_output();
  execute(c);
  throw usage_error(concat("cannot start the launcher ", c.words[0], ": ", std::strerror(errno),
                           "; name it with --launcher"));
}

}  // namespace collbench::detail::system
