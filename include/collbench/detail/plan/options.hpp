// What the command line asks for, in one group for each step of a run.
#pragma once

#include <array>
#include <collbench/core/shape.hpp>
#include <collbench/detail/plan/argument.hpp>
#include <collbench/detail/plan/call_options.hpp>
#include <collbench/detail/plan/check_kind.hpp>
#include <collbench/detail/registry/registry.hpp>
#include <collbench/detail/registry/schedule_source.hpp>
#include <collbench/detail/registry/timing_mode.hpp>
#include <collbench/detail/validate/workspace.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace collbench::detail::plan {

/// Google Benchmark's flags, as far as collbench has to know them.
struct benchmark_flags {
  std::vector<std::string> passed_on;
  std::string format = "console";
  std::string out;
  std::string out_format = "json";
  int repetitions = 1;
  bool list = false;
  bool dry_run = false;
  bool file_aggregates_only = false;
  bool display_aggregates_only = false;

  [[nodiscard]] int repetitions_for(const registry::run_settings& own) const {
    return own.repetitions == 0 || dry_run ? repetitions : own.repetitions;
  }
};

inline constexpr int every_root = -1;

/// One item of --traffic.
struct traffic_choice {
  enum class kind : std::uint8_t { uniform, skewed, distance, file, grid, torus, own };

  kind pattern = kind::uniform;
  double parameter = 1;
  std::string path{};
  std::string text{};  ///< The file's, once rank 0 has read it.
  std::vector<int>
      sides{};  ///< Of a grid or a torus. If there are none, `parameter` says how many to choose.
  const registry::traffic_source* source = nullptr;  ///< Of the program's own pattern.
};

/// One item of --inputs.
struct input_choice {
  std::string name;
  registry::input_source_ptr source{};  ///< Of a distribution, and of a file once rank 0 has read it.
  std::string path{};
  std::uint64_t digest = 0;  ///< Of the file, on rank 0.
};

/// --workload, and how its step is scaled.
struct workload_options {
  std::string path;
  std::string text;  ///< The file's, once rank 0 has read it.
  bool fits_groups = false;
  std::size_t shrink = 1;
};

/// What runs. An empty list, like an absent value, leaves the choice to the registration or the default.
struct selection_options {
  std::vector<std::string> collectives;
  std::vector<std::string> transports;
  std::vector<std::string> memories;
  std::vector<std::string> algorithms;
  std::vector<std::string> topologies;
  std::string split;  ///< From NCCL_TESTS_SPLIT: the topology that stands in for world.
  std::vector<std::string> bindings;
  std::vector<datatype> types;
  std::vector<reduction> operators;
  bool every_type = false;
  bool every_operator = false;
  std::vector<int> roots;
  std::vector<placement> placements;
  std::vector<traffic_choice> traffic;
  std::vector<input_choice> inputs;
  workload_options workload;
  std::optional<std::size_t> min_bytes;
  std::optional<std::size_t> max_bytes;
  std::optional<std::size_t> step_bytes;
  std::optional<std::size_t> step_factor;
  std::vector<std::size_t> sizes;
  std::vector<std::size_t> counts;
  std::vector<int> group_sizes;
  std::vector<std::size_t> conditions;  ///< Each is a check_kind.
  std::vector<registry::timing> modes;
  std::vector<validate::buffer_use> buffers;
  std::vector<arrival_pattern> arrivals;
  std::vector<timed_by> clocks;
  std::string filter;             ///< From --benchmark_filter.
  bool pairs_placements = false;  ///< Each size runs out of place and then in place, as in nccl-tests.

  /// The paths of the files that the run reads. An item that names no file gives an empty one.
  [[nodiscard]] std::vector<std::string> files() const {
    std::vector<std::string> paths;
    paths.reserve(traffic.size() + inputs.size() + algorithms.size() + 1);
    for (const traffic_choice& choice : traffic) paths.push_back(choice.path);
    for (const input_choice& choice : inputs) paths.push_back(choice.path);
    for (const std::string& item : algorithms) {
      if (registry::names_schedule(item)) paths.push_back(item);
    }
    paths.push_back(workload.path);
    return paths;
  }

  [[nodiscard]] bool gives_range() const { return min_bytes || max_bytes || step_bytes || step_factor; }
  [[nodiscard]] bool gives_sizes() const { return gives_range() || !sizes.empty(); }
};

/// One of those lists, or the default if it is empty.
template <std::copyable T>
std::vector<T> or_else(const std::vector<T>& asked, const T& usual) {
  return asked.empty() ? std::vector{usual} : asked;
}

/// How it is measured.
struct method_options {
  call_options calling;
  bool check_only = false;
  bool profiles = false;
  bool share_gpus = false;
  std::size_t cycles = 1;  ///< 0 for ever.
  double peak = 0;         ///< In bytes a second.
  double precision = 0.02;
  std::optional<double> budget;
  std::optional<double> total_time;  ///< Seconds for the whole run.
  std::size_t samples = 0;
  std::optional<std::size_t> warmup_calls;
  double min_seconds = 0;  ///< Of sampling; from Google Benchmark's flag, like the next.
  double min_warmup_seconds = 0;
  bool keeps_samples = false;  ///< Each rank's own, for a samples file.
  bool records_timeline = false;
  std::size_t checks = 1;
  std::optional<double> timeout;
  std::uint64_t seed = 1;

  /// Seconds without progress that count as a hang. By default a large case is allowed 10 MB/s.
  [[nodiscard]] double hang_after(std::size_t bytes) const {
    return timeout.value_or(60 + static_cast<double>(bytes) / 1e7);
  }
};

/// Where the results go.
struct output_options {
  bool nccl_tests_format = false;
  bool timestamps = false;
  bool anonymize = false;
  std::string csv_path;
  std::string samples_path;
  std::string timeline_path;
  std::vector<std::string> recorded;
};

/// Marks the ranks that --ranks or -g started, which get the same options again.
inline constexpr std::string_view relaunch_mark = "--launched-by-collbench";

/// How the ranks are started. A number is 0 if its option was not given.
struct launch_options {
  int ranks = 0;
  int gpus = 0;
  int threads = 0;
  bool relaunched = false;  ///< This process is a rank that --ranks or -g started.
  bool unbound = false;     ///< For NCCL, whose threads would compete with a rank that is bound to one core.
  std::string launcher;
  std::size_t launches = 0;
  std::string launches_folder;
  int debugged = -1;  ///< The rank that waits for a debugger, if any.
  std::string debugger = "gdb";

  [[nodiscard]] bool on_gpus() const { return gpus != 0 || threads != 0; }

  /// nccl-tests has -t threads of -g GPUs in each of its processes. Here each GPU gets a process.
  [[nodiscard]] long long gpus_per_process() const { return 1LL * std::max(threads, 1) * std::max(gpus, 1); }

  [[nodiscard]] int total_ranks() const {
    constexpr long long most = 1'000'000;
    const long long total = std::max(ranks, 1) * std::min(gpus_per_process(), most + 1);
    if (total > most) throw usage_error(concat("--ranks, -t and -g start at most ", most, " ranks"));
    return static_cast<int>(total);
  }
};

struct options {
  std::string program = "collbench";
  std::vector<std::string> command;  ///< With the program, for the record.
  std::vector<argument> arguments;
  std::string help;  ///< What --help, --version or --print-launcher prints in place of a run.
  selection_options selection;
  method_options method;
  output_options output;
  launch_options launch;
  benchmark_flags benchmark;
};

}  // namespace collbench::detail::plan
