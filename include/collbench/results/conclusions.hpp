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
inline std::string winners(const table_row& row) {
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
  if (row.size() == 1) return {};
  return names.size() == row.size() ? "no winner" : join(names, " or ");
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

inline std::vector<std::string> conclusions(const std::vector<table_row>& rows, bool pipelined) {
  std::vector<std::string> lines;
  if (rows.empty()) return lines;
  std::vector<std::pair<std::string, std::string>> pairings;
  std::map<int, std::size_t> times_slowest;
  std::size_t cases = 0;
  for (const table_row& row : rows) {
    for (const labelled_result& r : row) {
      ++cases;
      if (r.measured.slowest_rank) ++times_slowest[*r.measured.slowest_rank];
      if (r.measured.estimate.against_baseline) add_once(pairings, {r.label, row.front().label});
    }
  }
  for (const auto& pairing : pairings) {
    lines.push_back(concat(pairing.first, " against ", pairing.second, ": ",
                           by_size_range(rows,
                                         [&](const table_row& row) {
                                           for (const labelled_result& r : row) {
                                             const auto& c = r.measured.estimate.against_baseline;
                                             if (c && std::pair(r.label, row.front().label) == pairing)
                                               return std::string(name_of(c->outcome));
                                           }
                                           return std::string();
                                         }),
                           "."));
  }
  if (pairings.size() > 1) lines.push_back(concat("Fastest: ", by_size_range(rows, winners), "."));
  for (const auto& [rank, times] : times_slowest) {
    if (2 * times > cases)
      lines.push_back(concat("Rank ", rank, " was consistently the slowest, in ", times, " of ",
                             counted(cases, "case"), "."));
  }
  lines.push_back(headline(rows, pipelined));
  return lines;
}

}  // namespace collbench::detail
