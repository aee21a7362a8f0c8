// --launches: one command line, launched several times.
#pragma once

#include <collbench/detail/app/launches/run_series.hpp>
#include <collbench/detail/plan/options.hpp>

namespace collbench::detail::app {

struct repeated_command {
  launch_plan plan;
  system::job_request job;

  /// In the form of study.json, where each setting is an axis with one value.
  [[nodiscard]] nlohmann::json axes() const {
    const auto axis_of = [](const char* kind, const std::string& value) {
      return nlohmann::json{{"kind", kind}, {"name", kind}, {"values", nlohmann::json::array({value})}};
    };
    nlohmann::json all =
        nlohmann::json::array({axis_of("program", job.program), axis_of("ranks", concat(job.ranks))});
    if (job.bind_to) all.push_back(axis_of("bind_to", *job.bind_to));
    return all;
  }
};

/// The ranks that --ranks, -g and -t ask for are one process each. Each launch gets its outputs anew.
inline repeated_command command_to_repeat(const std::string& program, const plan::options& o) {
  launch_plan plan;
  plan.args = plan::words_without(
      o.arguments, {"ranks", "ngpus", "nthreads", "launcher", "launches", "out", "csv", "samples", "timeline",
                    "record", "anonymize", "benchmark_out", "benchmark_out_format"});
  if (o.launch.on_gpus()) plan.args.insert(plan.args.end(), {"-g", "1"});
  if (o.launch.launches != 0) plan.launches = o.launch.launches;
  if (!o.launch.launcher.empty()) plan.launcher = {o.launch.launcher};
  plan.anonymize = o.output.anonymize;
  plan.directory = std::filesystem::current_path();
  system::job_request job{program, static_cast<std::size_t>(o.launch.total_ranks())};
  if (o.launch.unbound) job.bind_to = "none";
  return {plan, job};
}

inline exit_status launch_repeatedly(const plan::options& o) {
  repeated_command asked = command_to_repeat(std::filesystem::read_symlink("/proc/self/exe"), o);
  launch_series series;
  series.plan = asked.plan;
  series.jobs = {asked.job};
  series.files = {asked.job.program};
  series.add_files_among(o.selection.files());
  series.filter = secret_filter(asked.plan);
  series.given_axes = series.axes_without_secrets = asked.axes();
  if (asked.plan.anonymize) asked.job.program = system::anonymizer()(asked.job.program);
  series.stored_axes = asked.axes();
  series.schedule = {{{asked.job.ranks}}, std::vector<std::size_t>(asked.plan.launches)};
  for (const nlohmann::json& setting : series.stored_axes)
    series.schedule.configurations[0].settings[setting.at("name")] = setting.at("values").at(0);
  return run_series(series, o.launch.launches_folder, o.benchmark.out);
}

}  // namespace collbench::detail::app
