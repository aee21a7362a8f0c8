// Results as Google Benchmark's rows. They are built here, and not from its own timing of the cases,
// because its aggregates are wrong, or it aborts, once one repetition has failed.
#pragma once

#include <benchmark/benchmark.h>

#include <cmath>
#include <collbench/detail/model/row.hpp>
#include <collbench/detail/stats/summary.hpp>
#include <string>
#include <vector>

namespace collbench::detail::output {

using benchmark_row = benchmark::BenchmarkReporter::Run;

/// The fields were renamed in Google Benchmark 1.8.
template <std::same_as<benchmark_row> Row>
void mark_failed(Row& row, const std::string& message) {
  if constexpr (requires { row.error_occurred; }) {
    row.error_occurred = true;
    row.error_message = message;
  } else {
    row.skipped = decltype(row.skipped)::SkippedWithError;
    row.skip_message = message;
  }
}

struct row_identity {
  std::size_t family = 0;
  int repetition = 0;
  int repetitions = 1;
  std::optional<int> unit{};  ///< In place of --benchmark_time_unit.
};

inline benchmark_row to_row(const row_identity& id, const model::result& r) {
  benchmark_row row;
  row.run_name.function_name = r.key.name();
  row.run_name.time_type = model::name_suffix.substr(1);
  row.family_index = static_cast<std::int64_t>(id.family);
  row.per_family_instance_index = 0;
  row.repetition_index = id.repetition;
  row.repetitions = id.repetitions;
  if (id.unit) row.time_unit = static_cast<benchmark::TimeUnit>(*id.unit);
  if (r.ended != model::case_status::measured) {
    mark_failed(row, r.reason);
    return row;
  }
  if (!r.validated) row.report_label = model::unchecked;
  row.iterations = static_cast<benchmark::IterationCount>(r.calls);
  // Waiting ranks spin, so their CPU time says nothing that the real time does not.
  row.real_accumulated_time = row.cpu_accumulated_time = r.time() * static_cast<double>(r.calls);
  for (const auto& [name, value] : model::counters_of(r)) row.counters[name] = value;
  return row;
}

/// The mean, median, stddev and cv rows of two repetitions or more. A user's counter may be in only some.
inline std::vector<benchmark_row> aggregates_of(const std::vector<benchmark_row>& repetitions) {
  using values = const std::vector<double>&;
  const std::array<std::pair<const char*, double (*)(values)>, 4> statistics{{
      {"mean", [](values v) { return stats::mean(v); }},
      {"median", [](values v) { return stats::median(stats::sorted(v)); }},
      {"stddev", [](values v) { return stats::standard_deviation(v); }},
      {"cv",
       [](values v) { return stats::mean(v) == 0 ? 0 : stats::standard_deviation(v) / stats::mean(v); }},
  }};
  std::vector<benchmark_row> rows;
  for (const auto& [name, compute] : statistics) {
    benchmark_row row = repetitions.front();
    const bool relative = name == statistics.back().first;
    row.run_type = benchmark_row::RT_Aggregate;
    row.aggregate_name = name;
    row.aggregate_unit = relative ? benchmark::kPercentage : benchmark::kTime;
    row.iterations = static_cast<benchmark::IterationCount>(repetitions.size());
    std::vector<double> column(repetitions.size());
    for (std::size_t i = 0; i < column.size(); ++i) {
      column[i] = repetitions[i].real_accumulated_time / static_cast<double>(repetitions[i].iterations);
    }
    row.real_accumulated_time = row.cpu_accumulated_time =
        compute(column) * static_cast<double>(relative ? 1 : row.iterations);
    for (auto& [counter, value] : row.counters) {
      column.clear();
      for (const benchmark_row& each : repetitions) {
        if (const auto found = each.counters.find(counter); found != each.counters.end())
          column.push_back(found->second);
      }
      value = column.size() < 2 ? std::nan("") : compute(column);
    }
    rows.push_back(row);
  }
  return rows;
}

/// Google Benchmark would write NaN and Infinity, which JSON does not have.
inline benchmark_row finite(benchmark_row row) {
  std::erase_if(row.counters, [](const auto& counter) { return !std::isfinite(counter.second.value); });
  for (double* time : {&row.real_accumulated_time, &row.cpu_accumulated_time}) {
    if (!std::isfinite(*time)) *time = 0;
  }
  return row;
}

}  // namespace collbench::detail::output
