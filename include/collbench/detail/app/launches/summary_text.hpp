// The summary of the launches, for the terminal and as JSON.
#pragma once

#include <collbench/detail/app/launches/folder.hpp>
#include <collbench/detail/app/launches/summary.hpp>
#include <collbench/detail/util/figures.hpp>
#include <collbench/detail/util/printable.hpp>
#include <collbench/detail/util/text_table.hpp>

namespace collbench::detail::app {

inline std::string interval_text(const stats::interval& ratio) {
  return ratio.bounded() ? concat(speedup_figure(ratio.low), "-", speedup_figure(ratio.high)) : "?";
}

/// What some row of a table has.
struct optional_columns {
  bool overlaps = false;
  bool errors = false;
  std::vector<std::string> counters;

  explicit optional_columns(std::span<const contest> sizes) {
    // Twice, because one contender's own counters bring out the messages of those before it.
    for (int pass = 0; pass < 2; ++pass) {
      for (const contest& c : sizes) {
        for (const contender_times& each : c.all) {
          overlaps = overlaps || !each.overlaps.empty();
          errors = errors || each.error_rms;
          model::add_shown_counters(counters, each.counters());
        }
      }
    }
  }
};

inline std::vector<text_column> summary_columns(std::size_t label_width, const optional_columns& has) {
  std::vector<text_column> columns{{"size", false, 12, 0},    {"configuration", true, label_width},
                                   {"time µs", false, 11, 1}, {"±", false, 7, 1},
                                   {"within", false, 8, 1},   {"between", false, 8, 1},
                                   {"launches", false, 9, 1}};
  if (has.overlaps) columns.insert(columns.end(), {{"overlap", false, 9, 0}, {"its interval", false, 14, 0}});
  for (const std::string& name : has.counters)
    columns.push_back({model::counter_head(name), false, std::max<std::size_t>(name.size(), 11)});
  if (has.errors) columns.insert(columns.end(), {{"RMS error", false, 10, 1}, {"max error", false, 10, 1}});
  columns.insert(columns.end(),
                 {{"speed-up", false, 10, 1}, {"95% interval", false, 14, 1}, {"verdict", true, 0, 3}});
  return columns;
}

inline std::string verdict_text(const contender_times& each, bool compares) {
  const auto& c = each.against_baseline;
  std::string verdict = model::marked_unless(each.validated, c              ? name_of(c->outcome)
                                                             : !each.ranked ? "not ranked"
                                                             : compares     ? "baseline"
                                                                            : "");
  if (c && c->has_only_margin()) verdict += ", " + margin_text(c->margin);
  if (!verdict.empty() && each.slower_on_average && (!c || c->outcome != stats::verdict::mixed))
    verdict += "; another is faster on average";
  return verdict;
}

inline std::vector<std::string> summary_cells(const contest& in, const contender_times& each, bool compares,
                                              const optional_columns& has) {
  std::vector<std::string> cells{format_size(in.bytes), label_of(in, each), "WRONG"};
  if (each.wrong) return cells;
  const stats::summary time = stats::summarise(each.times);
  const auto percent = [](double share) { return fmt::format("{:.1f}%", 100 * share); };
  cells.back() = microseconds(time.median);
  cells.insert(cells.end(), {time.has_interval() ? percent(time.relative_error()) : "?",
                             percent(stats::summarise(each.errors).median),
                             each.times.size() < 2 ? "?" : percent(variation_between(each.times)),
                             concat(each.times.size())});
  if (const auto overlap = each.overlap()) {
    cells.insert(cells.end(),
                 {whole_percent(overlap->share), time.has_interval() ? overlap->interval_text() : "?"});
  } else if (has.overlaps) {
    cells.resize(cells.size() + 2);
  }
  const model::counter_values counters = each.counters();
  for (const std::string& name : has.counters) cells.push_back(model::counter_cell(counters, name));
  if (has.errors)
    cells.insert(cells.end(), {each.error_rms ? error_figure(*each.error_rms) : "",
                               each.error_max ? error_figure(*each.error_max) : ""});
  const auto& c = each.against_baseline;
  cells.insert(cells.end(), {c ? speedup_figure(c->speedup) : "", c ? interval_text(c->bounds) : "",
                             verdict_text(each, compares)});
  return cells;
}

inline std::string table_of(std::span<const contest> sizes) {
  std::size_t width = 13;
  for (const contest& c : sizes) {
    for (const contender_times& each : c.all) width = std::max(width, label_of(c, each).size());
  }
  const optional_columns has(sizes);
  const std::vector<text_column> columns = summary_columns(width, has);
  std::string text = concat("\n", sizes[0].workload, ", ",
                            counted(static_cast<std::size_t>(sizes[0].launched_ranks), "rank"), "\n",
                            table_line(columns, column_heads(columns)));
  std::map<std::string, std::string> wins;
  for (const contest& c : sizes) {
    const bool compares = std::any_of(c.all.begin(), c.all.end(), [](const contender_times& each) {
      return each.against_baseline.has_value();
    });
    for (const contender_times& each : c.all) {
      text += table_line(columns, summary_cells(c, each, compares, has));
      if (!each.beats_baseline()) continue;
      std::string& at = wins[model::marked_unless(each.validated, label_of(c, each))];
      at += concat(at.empty() ? "" : ", ", format_size(c.bytes));
      if (each.error_rms) at += concat(" (RMS error ", error_figure(*each.error_rms), ")");
    }
  }
  for (const auto& [label, at] : wins) text += concat(label, " beats the baseline at ", at, ".\n");
  return text;
}

inline std::string summary_text(const study_summary& summary) {
  std::string text;
  const std::span all(summary.contests);
  for (std::size_t first = 0, end = 0; first < all.size(); first = end) {
    while (end < all.size() && all[end].workload == all[first].workload &&
           all[end].launched_ranks == all[first].launched_ranks)
      ++end;
    text += table_of(all.subspan(first, end - first));
  }
  if (!all.empty())
    text +=
        "\n±: the 95% interval of the median over launches. within: one launch's own interval.\nbetween: "
        "twice the standard deviation of the launches.\n";
  for (const std::string& note : summary.notes) text += note + "\n";
  for (const std::string& finding : summary.findings) text += finding + "\n";
  return printable(text);
}

inline nlohmann::json summary_json(const launch_schedule& schedule, const study_summary& summary) {
  nlohmann::json rows = nlohmann::json::array();
  for (const contest& c : summary.contests) {
    for (const contender_times& each : c.all) {
      nlohmann::json& row = rows.emplace_back(nlohmann::json{{"name", each.name},
                                                             {"bytes", c.bytes},
                                                             {"launches", each.times.size()},
                                                             {"ranked", each.ranked},
                                                             {"wrong", each.wrong}});
      row["configuration"] = schedule.configurations[each.configuration].settings;
      if (each.wrong) continue;
      const stats::summary time = stats::summarise(each.times);
      row.update({{"time", time.median},
                  {"p50_lo", time.bounds.low},
                  {"p50_hi", time.bounds.high},
                  {"within", stats::summarise(each.errors).median},
                  {"between", variation_between(each.times)}});
      put_ratios(row, each);
      for (const auto& [name, value] : each.counters()) row["counters"][name] = value;
    }
  }
  return {{"collbench_study_format", study_format},
          {"rows", rows},
          {"findings", summary.findings},
          {"notes", summary.notes}};
}

}  // namespace collbench::detail::app
