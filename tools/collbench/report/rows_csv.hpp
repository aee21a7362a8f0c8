// Every record's rows as CSV, with the JSON's names and units.
#pragma once

#include <collbench/detail/model/row.hpp>
#include <collbench/detail/util/csv.hpp>
#include <set>

#include "report/record.hpp"

namespace collbench::detail {

inline std::vector<std::string> counter_cells(const series& s, const model::result& r,
                                              const std::vector<std::string>& names) {
  auto values =
      r.ended == model::case_status::measured ? model::counters_of(r) : decltype(model::counters_of(r)){};
  // A log has one mean and no samples, and launches have only their medians.
  std::erase_if(values, [&](const auto& value) {
    return !std::isfinite(value.second) ||
           ((!s.is_ours() || !r.launch_times.empty()) &&
            contains<std::string_view>({"mean", "p99", "samples"}, value.first)) ||
           (!s.is_ours() && value.first == "converged");
  });
  std::vector<std::string> cells;
  for (const std::string& name : names) {
    const auto found =
        std::find_if(values.begin(), values.end(), [&](const auto& value) { return value.first == name; });
    cells.push_back(found == values.end() ? "" : fmt::format("{:.12g}", found->second));
  }
  return cells;
}

inline std::string csv_row(const record& from, const series& s, const model::result& r,
                           const std::vector<std::string>& user_counters) {
  const bool measured = r.ended == model::case_status::measured;
  const auto& c = r.estimate.against_baseline;
  const std::string verdict = c ? model::marked_unless(r.validated, name_of(c->outcome))
                              : r.reason.empty() || !measured ? ""
                                                              : "not ranked";
  std::vector<std::string> cells{csv_text(from.name),
                                 csv_text(s.setting),
                                 csv_text(s.tool),
                                 csv_text(s.method),
                                 csv_text(s.name_at(r.bytes)),
                                 csv_text(s.key.collective),
                                 csv_text(s.key.transport),
                                 csv_text(s.key.algorithm),
                                 concat(r.bytes),
                                 concat(s.ranks),
                                 concat(std::max<std::size_t>(r.launch_times.size(), 1)),
                                 measured ? fmt::format("{:.12g}", r.time() * 1e9) : "",
                                 measured ? "ns" : "",
                                 join(counter_cells(s, r, model::counter_names()), ","),
                                 csv_text(verdict),
                                 measured ? "" : csv_text(r.reason),
                                 std::string(r.validated ? "" : model::unchecked)};
  for (std::string& cell : counter_cells(s, r, user_counters)) cells.push_back(std::move(cell));
  return csv_line(cells);
}

inline std::vector<std::string> user_counters_in(const std::vector<record>& records) {
  std::set<std::string> names;
  for (const record& from : records) {
    for (const series& s : from.all) {
      for (const model::result& r : s.points) {
        for (const auto& counter : r.user_counters) names.insert(counter.first);
      }
    }
  }
  return {names.begin(), names.end()};
}

inline std::string rows_csv(const std::vector<record>& records) {
  std::vector<std::string> heads{"input",     "configuration",
                                 "tool",      "method",
                                 "name",      "collective",
                                 "transport", "algorithm",
                                 "bytes",     "ranks",
                                 "launches",  "real_time",
                                 "time_unit", join(model::counter_names(), ","),
                                 "verdict",   "error_message",
                                 "label"};
  const std::vector<std::string> user_counters = user_counters_in(records);
  // A counter such as "launches" must not pass for the report's own column.
  for (const std::string& name : user_counters)
    heads.push_back(csv_text(contains(heads, name) ? "counter:" + name : name));
  std::string text = csv_line(heads);
  for (const record& from : records) {
    for (const series& s : from.all) {
      for (const model::result& r : s.points) text += csv_row(from, s, r, user_counters);
    }
  }
  return text;
}

}  // namespace collbench::detail
