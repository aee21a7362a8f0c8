// A study's plan as the launches that the library runs.
#pragma once

#include <collbench/detail/registry/schedule_source.hpp>

#include "study/effects.hpp"
#include "study/plan_secrets.hpp"

namespace collbench::detail {

/// `name` counts from `directory`. Unset is this program, and so is "collbench" unless that file is there.
inline std::string program_path(const std::string& name, const std::string& directory) {
  std::filesystem::path path = std::filesystem::path(directory) / name;
  if (name == unset || (name == "collbench" && !std::filesystem::is_regular_file(path)))
    path = std::filesystem::read_symlink("/proc/self/exe");
  if (access(path.c_str(), X_OK) != 0 || !std::filesystem::is_regular_file(path))
    throw usage_error(concat("there is no program ", path.lexically_normal().string()));
  return path.lexically_normal();
}

/// Values that become the same are numbered.
inline void anonymize_axes(std::vector<axis>& axes) {
  const system::anonymizer hide;
  for (axis& a : axes) {
    std::set<std::string> seen;
    for (std::string& value : a.values) {
      value = hide(value);
      if (!seen.insert(value).second) seen.insert(value += concat("#", seen.size() + 1));
    }
  }
}

/// Without its program.
inline system::job_request job_for(const configuration& chosen) {
  system::job_request job{"", chosen.ranks()};
  for (const auto& [along, value] : chosen.choices) {
    const std::optional<std::string> set = value == unset ? std::nullopt : std::optional(value);
    if (along->kind == "map_by") job.map_by = set;
    if (along->kind == "bind_to") job.bind_to = set;
    if (!along->variable().empty()) job.variables.emplace_back(along->variable(), set);
  }
  return job;
}

class study_series final : public app::launch_series {
 public:
  explicit study_series(const study_plan& given) : given_(given), stored_(plan_to_store(given)) {
    plan = static_cast<const app::launch_plan&>(given);
    filter = secret_filter_of(given);
    given_axes = given.axes;
    axes_without_secrets = stored_.axes;
    if (given.anonymize) anonymize_axes(stored_.axes);
    stored_axes = stored_.axes;
    schedule = stored_.schedule();
    std::map<std::string, std::string> programs;
    for (std::size_t index = 0; index < given.configurations(); ++index) {
      const configuration chosen = given.configuration_at(index);
      std::string& path = programs[chosen.of("program")];
      if (path.empty()) path = program_path(chosen.of("program"), given.directory);
      jobs.emplace_back(job_for(chosen)).program = path;
    }
    for (const auto& [name, path] : programs) files.push_back(path);
    add_files_among(items_of_option(given.args, "--traffic"));
    add_files_among(items_of_option(given.args, "--inputs"));
    for (const std::string& item : items_of_option(given.args, "--algorithm")) {
      if (registry::names_schedule(item)) add_files_among({item});
    }
    add_files_among(items_of_option(given.args, "--workload"));
    for (const axis& a : given.axes) {
      if (a.variable() == "LD_PRELOAD") add_files_among(a.values);
    }
  }

  [[nodiscard]] std::map<std::string, std::string> without_effect(std::size_t index,
                                                                  const model::results_file& results,
                                                                  const std::string& output) const override {
    std::map<std::string, std::string> reasons;
    const configuration chosen = given_.configuration_at(index);
    for (const auto& [along, value] : chosen.choices) {
      if (along->variable().empty() || along->is_secret_value(value)) continue;
      const std::string reason =
          why_without_effect(along->variable(), plan.anonymize ? system::anonymizer()(value) : value,
                             results.ours().at("provenance"), output);
      if (!reason.empty()) reasons[along->name] = reason;
    }
    return reasons;
  }

  [[nodiscard]] app::unranked_configurations unranked(
      const std::vector<app::launch_record>& records) const override {
    return idle_settings(stored_, records).unranked();
  }

 private:
  study_plan given_;
  study_plan stored_;
};

}  // namespace collbench::detail
