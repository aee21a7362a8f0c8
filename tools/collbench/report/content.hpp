// What a report says, before it takes any format.
#pragma once

#include <collbench/detail/app/launches/summary_text.hpp>
#include <collbench/detail/output/conclusions.hpp>
#include <collbench/detail/output/pair_summary.hpp>

#include "report/labels.hpp"
#include "report/method.hpp"

namespace collbench::detail {

struct text_table {
  std::string title;
  std::vector<text_column> columns{};
  std::vector<std::vector<std::string>> rows{};
  std::vector<std::string> conclusions{};

  void drop_empty_columns() {
    for (std::size_t c = columns.size(); c-- != 0;) {
      if (std::any_of(rows.begin(), rows.end(), [c](const auto& row) { return !row[c].empty(); })) continue;
      columns.erase(columns.begin() + static_cast<std::ptrdiff_t>(c));
      for (auto& row : rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(c));
    }
  }
};

struct report_content {
  std::vector<std::string> flags;
  std::vector<text_table> tables;
  std::vector<std::string> notes;
  std::vector<std::string> methods;
};

inline std::vector<text_column> report_columns() {
  return {{"size"},         {"contender", true}, {"time µs"},    {"±"},
          {"algbw GB/s"},   {"busbw GB/s"},      {"of ceiling"}, {"overlap"},
          {"its interval"}, {"RMS error"},       {"max error"},  {"speed-up"},
          {"95% interval"}, {"verdict", true}};
}

inline std::vector<std::string> cells_of(const model::result& r, const std::string& label, bool compares) {
  std::vector<std::string> cells{format_size(r.bytes), label,
                                 r.ended == model::case_status::measured ? microseconds(r.time()) : "WRONG"};
  cells.resize(14);
  if (r.ended != model::case_status::measured) return cells;
  const stats::summary& time = r.estimate.time;
  if (time.bounds.bounded())
    cells[3] = time.has_interval() ? fmt::format("{:.1f}%", 100 * time.relative_error()) : "?";
  if (r.bytes != 0) {
    cells[4] = gigabytes_a_second(r.algbw());
    cells[5] = gigabytes_a_second(r.busbw());
  }
  if (r.bound.rate > 0) cells[6] = whole_percent(r.busbw() / r.bound.rate);
  if (r.overlap) {
    cells[7] = whole_percent(r.overlap->share);
    cells[8] = r.launch_times.empty() || time.has_interval() ? r.overlap->interval_text() : "?";
  }
  if (r.error_rms) cells[9] = error_figure(*r.error_rms);
  if (r.error_max) cells[10] = error_figure(*r.error_max);
  std::string& verdict = cells[13];
  verdict = !r.reason.empty() ? r.reason : compares ? "baseline" : "";
  if (const auto& c = r.estimate.against_baseline) {
    cells[11] = speedup_figure(c->speedup);
    cells[12] = app::interval_text(c->bounds);
    verdict = name_of(c->outcome);
  }
  verdict = model::marked_unless(r.validated, verdict);
  return cells;
}

inline text_table table_for(const series_group& comparison) {
  const series& first = *comparison[0].data;
  text_table table{comparison.size() > 1 ? workload_text(comparison[0])
                                         : concat(workload_text(comparison[0]), ": ", comparison[0].label),
                   report_columns()};
  const std::vector<std::string> counters = shown_counters(comparison);
  for (const std::string& name : counters)
    table.columns.insert(table.columns.end() - 1, {model::counter_head(name)});
  std::map<std::size_t, std::vector<std::pair<const model::result*, const std::string*>>> by_size;
  for (const shown_series& s : comparison) {
    for (const model::result& r : s.data->points) by_size[r.bytes].emplace_back(&r, &s.label);
  }
  for (const auto& [bytes, contenders] : by_size) {
    const bool compares = std::any_of(contenders.begin(), contenders.end(), [](const auto& m) {
      return m.first->estimate.against_baseline.has_value();
    });
    for (const auto& [r, label] : contenders) {
      std::vector<std::string>& cells =
          table.rows.emplace_back(cells_of(*r, comparison.size() > 1 ? *label : "", compares));
      for (const std::string& name : counters)
        cells.insert(cells.end() - 1, model::counter_cell(r->user_counters, name));
    }
  }
  table.drop_empty_columns();
  table.conclusions = output::conclusions(rows_by_size(comparison), first.method.starts_with("pipelined"));
  for (std::string& line : table.conclusions) line = as_one_line(line);
  return table;
}

inline text_table table_for(const pair_times& pairs) {
  const std::vector<std::string>& hosts = pairs.from->hosts.at(pairs.job_ranks);
  output::pair_summary summary(hosts);
  for (const model::result* round : pairs.rounds) {
    for (const model::group_time& pair : round->by_group) {
      if (std::min(pair.ranks[0], pair.ranks[1]) < 0 ||
          std::max(pair.ranks[0], pair.ranks[1]) >= std::ssize(hosts))
        throw usage_error(pairs.from->name + " has a pair with a rank that it does not list");
    }
    summary.add_round(*round);
  }
  text_table table{.title = pairs.title, .conclusions = split(summary.verdicts(), '\n')};
  std::erase(table.conclusions, "");
  return table;
}

inline void add_flags(const record& r, std::vector<std::string>& flags) {
  for (const std::string& flag : r.flags) flags.push_back(concat(r.name, ": ", flag));
  for (const series& s : r.all) {
    const model::result* wrong = nullptr;
    const model::result* impossible = nullptr;
    for (const model::result& point : s.points) {
      if (point.ended != model::case_status::measured) wrong = &point;
      if (point.ended == model::case_status::measured &&
          point.bound.of(point.busbw()) == model::plausibility::impossible)
        impossible = &point;
    }
    if (wrong != nullptr)
      flags.push_back(as_one_line(concat(r.name, ": WRONG: ", s.name_at(wrong->bytes), ": ", wrong->reason)));
    if (impossible != nullptr)
      flags.push_back(as_one_line(concat(r.name, ": ", s.name_at(impossible->bytes), ": ",
                                         model::judgement(impossible->bound, impossible->busbw()))));
  }
}

inline report_content content_of(const std::vector<record>& records) {
  report_content content;
  for (const series_group& comparison : comparisons_in(every_series(records)))
    content.tables.push_back(table_for(comparison));
  for (const pair_times& pairs : pair_times_in(records)) content.tables.push_back(table_for(pairs));
  for (const record& r : records) {
    add_flags(r, content.flags);
    for (const std::string& note : r.notes) content.notes.push_back(concat(r.name, ": ", note));
    content.methods.push_back(records.size() == 1 ? method_of(r) : concat(r.name, ": ", method_of(r)));
  }
  return content;
}

}  // namespace collbench::detail
