// The launches of one command, as one results file.
#pragma once

#include <collbench/detail/app/launches/folder.hpp>
#include <collbench/detail/app/launches/summary.hpp>

namespace collbench::detail::app {

/// The figures of the middle launch's row, moved to the median over the launches.
inline nlohmann::json merged_row(nlohmann::json row, const contender_times& each) {
  const stats::summary time = stats::summarise(each.times);
  model::result r = model::stored_result(row);
  for (const char* name : {"real_time", "cpu_time"})
    row[name] = row[name].get<double>() * (time.median / r.time());
  r.estimate.time.median = time.median;
  r.estimate.time.bounds = time.bounds;
  r.estimate.time.mean = stats::summarise(each.means).median;
  r.estimate.converged = time.within(study_precision);
  model::put_fields(row, r, model::column_kind::counter);
  row.update({{"name", each.name}, {"run_type", "iteration"}, {"launch_times", each.times}});
  for (const char* of_one_launch : {"verdict", "verdict_margin", "slower_on_average"})
    row.erase(of_one_launch);
  for (const char* name : {"speedup", "speedup_lo", "speedup_hi"}) {
    if (row.contains(name)) row[name] = 1.0;
  }
  put_ratios(row, each);
  model::put_counters(row, each.counters());
  return row;
}

/// Nothing if no launch left results.
inline std::optional<nlohmann::json> merged_results(const study_folder& folder,
                                                    const study_summary& summary) {
  std::optional<nlohmann::json> merged;
  std::map<std::string, std::vector<nlohmann::json>> rows_of;
  for (const launch_record& record : folder.records()) {
    if (record.rows.empty()) continue;
    const std::string path = folder.file_of(record.launch, "json");
    const nlohmann::json file = parse_json(read_text_file(path, model::longest_results), path);
    for (const nlohmann::json& row : file.at("benchmarks")) {
      if (row.value("error_occurred", false) || row.at("run_type") == "iteration" ||
          row.at("aggregate_name") == "median")
        rows_of[row.at("run_name")].push_back(row);
    }
    if (!merged) merged.emplace(file)["context"] = folder.context_of(record.launch);
  }
  if (!merged) return merged;
  (*merged)["collbench_run"].update({{"completed", summary.failed == 0},
                                     {"status", static_cast<int>(summary.status())},
                                     {"reason", join(summary.findings, " ")}});
  (*merged)["collbench_run"].erase("sweeps");
  nlohmann::json& rows = (*merged)["benchmarks"] = nlohmann::json::array();
  for (const contest& c : summary.contests) {
    for (const contender_times& each : c.all) {
      std::vector<nlohmann::json>& launches = rows_of.at(each.name);
      std::sort(launches.begin(), launches.end(), [](const nlohmann::json& a, const nlohmann::json& b) {
        return a.value("real_time", 0.0) < b.value("real_time", 0.0);
      });
      rows.push_back(each.wrong ? launches[0] : merged_row(launches[launches.size() / 2], each));
      for (const nlohmann::json& launch : launches) {
        if (launch.contains("throttled")) rows.back()["throttled"] = launch["throttled"];
      }
    }
  }
  return merged;
}

}  // namespace collbench::detail::app
