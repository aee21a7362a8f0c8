// Groups of series, and the few words that tell each from the others in its group.
#pragma once

#include <collbench/detail/output/conclusions.hpp>
#include <set>

#include "report/record.hpp"

namespace collbench::detail {

struct shown_series {
  const record* from;
  const series* data;
  std::string label{};
};

using series_group = std::vector<shown_series>;

/// In the order in which each key first appears.
template <std::invocable<const shown_series&> Key>
std::vector<series_group> grouped_by(const series_group& all, Key key_of) {
  std::vector<series_group> groups;
  std::unordered_map<std::string, std::size_t> index_of;
  for (const shown_series& s : all) {
    const auto [entry, added] = index_of.try_emplace(key_of(s), groups.size());
    (added ? groups.emplace_back() : groups[entry->second]).push_back(s);
  }
  return groups;
}

inline series_group every_series(const std::vector<record>& records, bool rounds_of_pairs = false) {
  series_group all;
  for (const record& r : records) {
    for (const series& s : r.all) {
      if (s.is_round_of_pairs() == rounds_of_pairs) all.push_back({&r, &s});
    }
  }
  return all;
}

inline std::string condition_text(const std::string& condition) {
  return condition == "in" ? "in place" : condition == "out" ? "out of place" : condition;
}

inline std::string ranks_text(int ranks) { return counted(static_cast<std::size_t>(ranks), "rank"); }
inline std::string ranks_text(const series& s) {
  return s.ranks == s.job_ranks ? ranks_text(s.ranks)
                                : concat("groups of ", s.ranks, " among ", ranks_text(s.job_ranks));
}
inline std::string tool_text(const series& s) { return concat(s.tool, " (", s.method, ")"); }

/// Each with a number in front that says what kind of word it is.
inline std::vector<std::string> facets_of(const shown_series& s) {
  const model::case_key& key = s.data->key;
  std::vector<std::string> facets{"0" + s.from->name, "1" + s.data->setting, "2" + key.transport,
                                  "3" + key.algorithm};
  for (const std::string& condition : key.conditions()) {
    if (!condition.starts_with("first:")) facets.push_back("4" + condition_text(condition));
  }
  return facets;
}

/// Another tool's series always names that tool and its method, and then ours do too.
inline series_group labelled(series_group group) {
  std::map<std::string, std::size_t> of_tool;
  std::map<std::pair<std::string, std::string>, std::size_t> uses;
  std::set<std::string> subjects;
  for (const shown_series& s : group) {
    ++of_tool[s.data->tool];
    subjects.insert(s.data->key.subject());
    for (const std::string& facet : facets_of(s)) ++uses[{s.data->tool, facet}];
  }
  for (shown_series& s : group) {
    const series& data = *s.data;
    std::vector<std::string> words;
    if (!data.is_ours() || of_tool.size() > 1) words.push_back(tool_text(data));
    if (subjects.size() > 1)
      words.push_back(
          data.key.subject().substr(std::min(data.key.collective.size() + 1, data.key.subject().size())));
    for (const std::string& facet : facets_of(s)) {
      const bool always =
          data.is_ours() ? facet[0] == '2' && of_tool.size() > 1 : facet[0] == '3' && facet != "3native";
      if (always || uses[{data.tool, facet}] < of_tool[data.tool]) words.push_back(facet.substr(1));
    }
    std::erase(words, "");
    s.label = words.empty() ? concat(data.key.transport, " ", data.key.algorithm) : join(words, " ");
  }
  std::map<std::string, std::set<int>> jobs_of;
  for (const shown_series& s : group) jobs_of[s.label].insert(s.data->job_ranks);
  for (shown_series& s : group) {
    if (jobs_of[s.label].size() > 1) s.label += " among " + ranks_text(s.data->job_ranks);
  }
  return group;
}

/// What the series of one record that were compared with each other share.
inline std::string workload_text(const shown_series& s) {
  std::vector<std::string> words{s.data->key.subject()};
  for (const std::string& condition : s.data->key.conditions()) {
    // Another tool's method says how it times and which buffers it uses.
    const bool implied =
        contains<std::string_view>({"world", "inherit", "fresh"}, condition) ||
        (!s.data->is_ours() &&
         contains<std::string_view>({"latency", "pipelined", "blocking", "reused", "rotating"}, condition));
    if (!implied) words.push_back(condition_text(condition));
  }
  return concat(join(words), ", ", ranks_text(*s.data), " (", s.from->name, ")");
}

inline std::vector<series_group> comparisons_in(const series_group& all) {
  std::vector<series_group> groups =
      grouped_by(all, [](const shown_series& s) { return s.data->tool + workload_text(s); });
  for (series_group& group : groups) group = labelled(std::move(group));
  return groups;
}

/// Those that the tables and figures of these series show.
inline std::vector<std::string> shown_counters(const series_group& group) {
  std::vector<std::string> names;
  // Twice, because one contender's own counters bring out the messages of those before it.
  for (int pass = 0; pass < 2; ++pass) {
    for (const shown_series& s : group) {
      for (const model::result& r : s.data->points) model::add_shown_counters(names, r.user_counters);
    }
  }
  return names;
}

/// The measured and ranked contenders at each size, the baseline first.
inline std::vector<output::table_row> rows_by_size(const series_group& comparison) {
  std::map<std::size_t, output::table_row> by_size;
  for (const shown_series& s : comparison) {
    for (const model::result& r : s.data->points) {
      if (r.reason.empty() && r.ended == model::case_status::measured)
        by_size[r.bytes].push_back({s.label, r});
    }
  }
  std::vector<output::table_row> rows;
  rows.reserve(by_size.size());
  for (auto& [bytes, row] : by_size) {
    const auto baseline = std::find_if(row.begin(), row.end(), [](const output::labelled_result& r) {
      return !r.measured.estimate.against_baseline;
    });
    if (baseline != row.end()) std::rotate(row.begin(), baseline, baseline + 1);
    rows.push_back(std::move(row));
  }
  return rows;
}

/// The rounds of all_pairs at one size.
struct pair_times {
  std::string title;
  const record* from;
  int job_ranks;
  std::vector<const model::result*> rounds{};
};

inline std::vector<pair_times> pair_times_in(const std::vector<record>& records) {
  std::vector<pair_times> all;
  std::map<std::string, std::size_t> index_of;
  for (const shown_series& s : every_series(records, true)) {
    const model::case_key& key = s.data->key;
    const std::vector<std::string> conditions = key.conditions();
    for (const model::result& r : s.data->points) {
      if (r.by_group.empty()) continue;
      const std::string title = model::marked_unless(
          r.validated,
          concat(key.subject(), ", ", key.transport, " ", key.algorithm, ", ", split(key.topology, ':')[0],
                 ", ", join({conditions.begin() + 1, conditions.end()}),
                 s.data->setting.empty() ? "" : ", " + s.data->setting, ", ", ranks_text(s.data->job_ranks),
                 ", at ", format_size(r.bytes), " (", s.from->name, ")"));
      const auto [entry, added] = index_of.try_emplace(title, all.size());
      (added ? all.emplace_back(pair_times{title, s.from, s.data->job_ranks}) : all[entry->second])
          .rounds.push_back(&r);
    }
  }
  return all;
}

}  // namespace collbench::detail
