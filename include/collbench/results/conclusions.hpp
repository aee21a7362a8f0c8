// The lines under a table: what its rows add up to.
#pragma once

#include <collbench/results/figures.hpp>
#include <collbench/results/result.hpp>
#include <functional>
#include <map>

namespace collbench::detail {

struct labelled_result {
  std::string label;
  result measured;
};

/// The measured members at one size, the baseline first.
using table_row = std::vector<labelled_result>;

/// Stands for all repetitions of a case: the one with the median time, and a verdict only if all agree.
inline result representative(const std::vector<result>& repetitions) {
  for (const result& r : repetitions) {
    if (r.ended != fate::measured) return r;
  }
  std::vector<double> times;
  times.reserve(repetitions.size());
  for (const result& r : repetitions) times.push_back(r.time());
  const double middle = stats::sorted(times)[times.size() / 2];
  result chosen = *std::find_if(repetitions.begin(), repetitions.end(),
                                [middle](const result& r) { return r.time() == middle; });
  for (const result& r : repetitions) {
    auto& ours = chosen.estimate.against_baseline;
    const auto& theirs = r.estimate.against_baseline;
    if (ours && (!theirs || theirs->outcome != ours->outcome)) ours->outcome = stats::verdict::undecided;
  }
  return chosen;
}

/// Joins neighbouring sizes about which `finding` says the same; where it says nothing, there is a gap.
inline std::string by_size_range(const std::vector<table_row>& rows,
                                 const std::function<std::string(const table_row&)>& finding) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < rows.size(); first = ++last) {
    const std::string found = finding(rows[first]);
    while (last + 1 < rows.size() && finding(rows[last + 1]) == found) ++last;
    if (!found.empty())
      ranges.push_back(
          concat(found, " ", size_span(rows[first][0].measured.bytes, rows[last][0].measured.bytes)));
  }
  return join(ranges, "; ");
}

/// Of those that beat the baseline, all whose intervals reach the best one's. Failing that, the baseline
/// with those that are not proven slower.
inline std::vector<std::string> fastest_in(const table_row& row) {
  double bar = 0;
  for (const labelled_result& r : row) {
    const auto& c = r.measured.estimate.against_baseline;
    if (c && c->outcome == stats::verdict::faster) bar = std::max(bar, c->bounds.low);
  }
  std::vector<std::string> names;
  for (const labelled_result& r : row) {
    const auto& c = r.measured.estimate.against_baseline;
    if (bar > 0 ? c && c->outcome == stats::verdict::faster && c->bounds.high >= bar
                : !c || c->outcome != stats::verdict::slower) {
      names.push_back(r.label);
    }
  }
  return names;
}

inline std::string winners(const table_row& row) {
  const std::vector<std::string> names = fastest_in(row);
  return row.size() == 1 ? "" : names.size() == row.size() ? "no winner" : join(names, " or ");
}

/// The time at the smallest size and the peak bus bandwidth, of the best member at each.
inline std::string headline(const std::vector<table_row>& rows, bool pipelined) {
  const labelled_result* quickest = rows.front().data();
  const labelled_result* peak = quickest;
  bool several = false;
  for (const table_row& row : rows) {
    for (const labelled_result& r : row) {
      several = several || r.label != rows.front().front().label;
      if (&row == rows.data() && r.measured.time() < quickest->measured.time()) quickest = &r;
      if (r.measured.busbw() > peak->measured.busbw()) peak = &r;
    }
  }
  const auto where = [several](const labelled_result* r) {
    return concat(r->measured.bytes == 0 ? "" : " at " + format_size(r->measured.bytes),
                  several ? " (" + r->label + ")" : "");
  };
  const std::string time = concat(pipelined ? "Pipelined latency " : "Latency ",
                                  microseconds(quickest->measured.time()), " µs", where(quickest));
  if (peak->measured.ranks == 1) return time + ". With one rank, nothing is communicated.";
  if (peak->measured.bytes == 0) return time + ".";
  return concat(time, "; peak busbw ", gigabytes_a_second(peak->measured.busbw()), " GB/s", where(peak), ".");
}

inline sweep_curve curve_of(std::string name, const std::vector<result>& by_size) {
  std::vector<stats::point> points;
  points.reserve(by_size.size());
  for (const result& r : by_size) points.push_back({static_cast<double>(r.bytes), r.estimate.time});
  return {std::move(name), stats::fit_line(points), stats::find_cliffs(points)};
}

inline std::vector<std::string> curve_lines(const std::vector<table_row>& rows) {
  std::vector<std::string> labels;
  std::map<std::string, std::vector<result>> series;
  for (const table_row& row : rows) {
    for (const labelled_result& r : row) {
      const auto [entry, added] = series.try_emplace(r.label);
      if (added) labels.push_back(r.label);
      if (r.measured.ranks > 1) entry->second.push_back(r.measured);
    }
  }
  std::vector<std::string> lines;
  for (const std::string& label : labels) {
    const sweep_curve curve = curve_of(labels.size() > 1 ? " for " + label : "", series[label]);
    if (curve.fit) {
      lines.push_back(fmt::format("Fit{}: {} µs + size / {} GB/s, typically {:.0f}% off.", curve.name,
                                  microseconds(curve.fit->latency), gigabytes_a_second(curve.fit->bandwidth),
                                  100 * curve.fit->typical_error));
    }
    std::vector<std::string> falls;
    falls.reserve(curve.cliffs.size());
    for (const stats::cliff& c : curve.cliffs)
      falls.push_back(
          fmt::format("by {:.0f}% at {}", 100 * c.fall, format_size(static_cast<std::size_t>(c.bytes))));
    if (!falls.empty())
      lines.push_back(
          concat(falls.size() == 1 ? "Cliff" : "Cliffs", curve.name, ": bandwidth falls ", join(falls), "."));
  }
  return lines;
}

/// The row that comes nearest to its ceiling, for each source of one.
inline std::vector<std::string> ceiling_lines(const std::vector<table_row>& rows) {
  std::map<std::string, const result*> nearest;
  for (const table_row& row : rows) {
    for (const labelled_result& each : row) {
      const result& r = each.measured;
      if (r.bound.rate == 0) continue;
      const result*& best = nearest[r.bound.source];
      if (best == nullptr || r.busbw() / r.bound.rate > best->busbw() / best->bound.rate) best = &r;
    }
  }
  std::vector<std::string> lines;
  lines.reserve(nearest.size());
  for (const auto& [source, r] : nearest)
    lines.push_back(concat("At ", format_size(r->bytes), ", ", judgement(r->bound, r->busbw())));
  return lines;
}

/// The group that was the slowest most often.
inline std::vector<std::string> group_lines(const std::vector<table_row>& rows) {
  std::map<std::string, std::vector<double>> spreads;
  std::size_t cases = 0;
  for (const table_row& row : rows) {
    for (const labelled_result& r : row) {
      if (!r.measured.slowest_group.empty())
        spreads[r.measured.slowest_group].push_back(r.measured.group_spread);
    }
    cases += row.size();
  }
  const auto most = std::max_element(spreads.begin(), spreads.end(), [](const auto& a, const auto& b) {
    return a.second.size() < b.second.size();
  });
  if (most == spreads.end()) return {};
  return {fmt::format(
      "The slowest group was that of ranks {}, in {} of {}, at {:.2f} times the fastest group's time.",
      most->first, most->second.size(), counted(cases, "case"), stats::summarise(most->second).median)};
}

/// Something else on the machine, such as a neighbour on a core's other thread, shows in the cores' pace.
inline std::vector<std::string> disturbance_lines(const std::vector<table_row>& rows) {
  double quickest = std::numeric_limits<double>::infinity();
  for (const table_row& row : rows)
    quickest = row[0].measured.cores.step > 0 ? std::min(quickest, row[0].measured.cores.step) : quickest;
  const std::string where = by_size_range(rows, [&](const table_row& row) {
    return row[0].measured.cores.step > 1.5 * quickest ? "slowed" : "";
  });
  if (where.empty()) return {};
  return {concat("Something else on the machine disturbed the cores, which were ", where, ".")};
}

/// Each challenger against its baseline, and who wins where.
inline std::vector<std::string> verdict_lines(const std::vector<table_row>& rows) {
  std::vector<std::string> lines;
  std::map<std::string, std::vector<std::string_view>> verdicts;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    for (const labelled_result& r : rows[at]) {
      const auto& c = r.measured.estimate.against_baseline;
      if (!c) continue;
      const auto [entry, added] =
          verdicts.try_emplace(concat(r.label, " against ", rows[at].front().label), rows.size());
      if (added) lines.push_back(entry->first);
      entry->second[at] = name_of(c->outcome);
    }
  }
  for (std::string& line : lines) {
    const std::vector<std::string_view>& by_row = verdicts.at(line);
    line += concat(": ",
                   by_size_range(rows,
                                 [&](const table_row& row) {
                                   return std::string(by_row[static_cast<std::size_t>(&row - rows.data())]);
                                 }),
                   ".");
  }
  if (lines.size() > 1) lines.push_back(concat("Fastest: ", by_size_range(rows, winners), "."));
  return lines;
}

inline std::vector<std::string> conclusions(const std::vector<table_row>& rows, bool pipelined) {
  if (rows.empty()) return {};
  std::vector<std::string> lines = verdict_lines(rows);
  std::map<int, std::size_t> times_slowest;
  std::size_t cases = 0;
  for (const table_row& row : rows) {
    for (const labelled_result& r : row) {
      ++cases;
      if (r.measured.slowest_rank) ++times_slowest[*r.measured.slowest_rank];
    }
  }
  for (const auto& [rank, times] : times_slowest) {
    if (2 * times > cases)
      lines.push_back(concat("Rank ", rank, " was consistently the slowest, in ", times, " of ",
                             counted(cases, "case"), "."));
  }
  for (const auto more : {disturbance_lines, group_lines, curve_lines, ceiling_lines}) {
    for (std::string& line : more(rows)) lines.push_back(std::move(line));
  }
  lines.push_back(headline(rows, pipelined));
  return lines;
}

}  // namespace collbench::detail
