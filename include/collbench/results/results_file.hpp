// Reads a results file.
#pragma once

#include <collbench/core/text_file.hpp>
#include <collbench/results/result.hpp>
#include <map>
#include <nlohmann/json.hpp>

namespace collbench::detail {

/// A measured row, or a wrong one without a time.
struct stored_row {
  std::string name;
  int ranks = 0;
  double time = 0;     ///< The median over its repetitions, in seconds.
  double error = 0;    ///< The reach of its interval, as a share of the time.
  double speedup = 0;  ///< Over its baseline; 0 outside a comparison.
  std::string verdict{};
  std::string chosen{};
};

inline double seconds_of(const nlohmann::json& row) {
  const std::string unit = row.at("time_unit");
  return row.at("real_time").get<double>() * (unit == "ns"   ? 1e-9
                                              : unit == "us" ? 1e-6
                                              : unit == "ms" ? 1e-3
                                                             : 1);
}

struct results_file {
  nlohmann::json context;
  std::vector<stored_row> rows;
  bool completed = false;
  int status = 1;
  std::string reason;

  [[nodiscard]] const nlohmann::json& ours() const { return context.at("collbench"); }

  static results_file read(const std::string& path) {
    try {
      return from(nlohmann::json::parse(read_text_file(path, 1_GiB)), path);
    } catch (const nlohmann::json::exception& e) {
      throw usage_error(concat(path, " is not a whole results file: ", e.what()));
    }
  }

 private:
  static results_file from(const nlohmann::json& all, const std::string& path) {
    if (const int format = all.at("context").at("collbench_format"); format > results_format)
      throw usage_error(
          concat(path, " has format ", format, ", which is newer than this collbench's ", results_format));
    const nlohmann::json& run = all.at("collbench_run");
    results_file file{all.at("context"), {}, run.at("completed"), run.at("status"), run.at("reason")};
    std::map<std::string, std::size_t> index_of;
    std::vector<std::vector<stored_row>> repetitions;
    for (const nlohmann::json& row : all.at("benchmarks")) {
      const bool wrong = row.value("error_occurred", false);
      const bool counts = row.value("aggregate_name", "median") == "median";
      if (!wrong && (!row.contains("p50_lo") || !counts)) continue;
      const auto [entry, added] = index_of.try_emplace(row.at("run_name"), repetitions.size());
      if (added) repetitions.emplace_back();
      repetitions[entry->second].push_back(wrong ? stored_row{entry->first} : measured(row));
    }
    for (std::vector<stored_row>& of_case : repetitions) {
      std::sort(of_case.begin(), of_case.end(),
                [](const stored_row& a, const stored_row& b) { return a.time < b.time; });
      file.rows.push_back(of_case[of_case[0].time == 0 ? 0 : of_case.size() / 2]);
    }
    return file;
  }

  static stored_row measured(const nlohmann::json& row) {
    const double time = seconds_of(row);
    return {row.at("run_name"),
            row.at("ranks").get<int>(),
            time,
            stats::interval{row.at("p50_lo"), row.at("p50_hi")}.reach(time) / time,
            row.value("speedup", 0.0),
            row.value("verdict", ""),
            row.value("chosen", "")};
  }
};

}  // namespace collbench::detail
