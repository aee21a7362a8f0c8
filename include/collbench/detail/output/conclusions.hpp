// The lines under a table: what its rows add up to.
#pragma once

#include <collbench/detail/model/result.hpp>
#include <collbench/detail/util/figures.hpp>
#include <functional>
#include <map>

namespace collbench::detail::output {

struct labelled_result {
  std::string label;
  model::result measured;

  [[nodiscard]] std::string marked_label() const { return model::marked_unless(measured.validated, label); }
};

/// The measured contenders at one size, the baseline first.
using table_row = std::vector<labelled_result>;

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

inline bool has_verdict(const model::result& r, stats::verdict outcome) {
  return r.estimate.against_baseline && r.estimate.against_baseline->outcome == outcome;
}

inline bool mean_disagrees(const model::result& r) {
  return r.estimate.slower_on_average || has_verdict(r, stats::verdict::mixed);
}

/// Of those that beat the baseline, all whose intervals reach the best one's. Failing that, the baseline
/// with those that are not proven slower, or nobody if the means rank those otherwise than the medians.
inline std::vector<const labelled_result*> fastest_contenders(const table_row& row) {
  std::vector<const labelled_result*> faster;
  std::vector<const labelled_result*> not_slower;
  bool disputed = false;
  for (const labelled_result& r : row) {
    if (has_verdict(r.measured, stats::verdict::slower)) continue;
    not_slower.push_back(&r);
    disputed = disputed || mean_disagrees(r.measured);
    if (has_verdict(r.measured, stats::verdict::faster) && !mean_disagrees(r.measured)) faster.push_back(&r);
  }
  if (faster.empty()) return disputed ? faster : not_slower;
  const auto bounds = [](const labelled_result* r) {
    return r->measured.estimate.against_baseline.value_or(stats::speedup_estimate{}).bounds;
  };
  double bar = 0;
  for (const labelled_result* r : faster) bar = std::max(bar, bounds(r).low);
  std::erase_if(faster, [&](const labelled_result* r) { return bounds(r).high < bar; });
  return faster;
}

inline std::vector<std::string> fastest_in(const table_row& row) {
  std::vector<std::string> names;
  for (const labelled_result* r : fastest_contenders(row)) names.push_back(r->label);
  return names;
}

/// By label. It is empty where the inputs were exact.
inline std::map<std::string, double> largest_errors(const std::vector<table_row>& rows) {
  std::map<std::string, double> errors;
  for (const table_row& row : rows) {
    for (const labelled_result& r : row) {
      if (r.measured.error_rms) errors[r.label] = std::max(errors[r.label], *r.measured.error_rms);
    }
  }
  return errors;
}

inline std::string with_error(const labelled_result& r, const std::string& text,
                              const std::map<std::string, double>& errors) {
  const auto error = errors.find(r.label);
  return error == errors.end() ? text : concat(text, " (RMS error up to ", error_figure(error->second), ")");
}

inline std::string winners(const table_row& row, const std::map<std::string, double>& errors = {}) {
  std::vector<std::string> names;
  for (const labelled_result* r : fastest_contenders(row))
    names.push_back(with_error(*r, r->marked_label(), errors));
  return row.size() == 1                               ? ""
         : names.empty() || names.size() == row.size() ? "no winner"
                                                       : join(names, " or ");
}

/// The time at the smallest size and the peak bus bandwidth, of the best contender at each.
inline std::string headline(const std::vector<table_row>& rows, bool pipelined) {
  const labelled_result* quickest = rows.front().data();
  if (const labelled_result& baseline = rows.front().front(); baseline.measured.key.is_step())
    return concat("A step of ", baseline.marked_label(), " takes ", microseconds(baseline.measured.time()),
                  " µs.");
  const labelled_result* peak = quickest;
  bool several = false;
  for (const table_row& row : rows) {
    for (const labelled_result& r : row) {
      several = several || r.label != rows.front().front().label;
      if (r.measured.estimate.slower_on_average ||
          (mean_disagrees(r.measured) && r.measured.estimate.time.mean > row[0].measured.estimate.time.mean))
        continue;
      if (&row == rows.data() && r.measured.time() < quickest->measured.time()) quickest = &r;
      if (r.measured.busbw() > peak->measured.busbw()) peak = &r;
    }
  }
  const auto where = [several](const labelled_result* r) {
    std::vector<std::string> remarks;
    if (several) remarks.push_back(r->label);
    if (r->measured.error_rms) remarks.push_back("RMS error " + error_figure(*r->measured.error_rms));
    if (!r->measured.validated) remarks.emplace_back(model::unchecked);
    return concat(r->measured.bytes == 0 ? "" : " at " + format_size(r->measured.bytes),
                  remarks.empty() ? "" : " (" + join(remarks) + ")");
  };
  const std::string time = concat(pipelined ? "Pipelined latency " : "Latency ",
                                  microseconds(quickest->measured.time()), " µs", where(quickest));
  if (peak->measured.ranks == 1) return time + ". With one rank, nothing is communicated.";
  if (peak->measured.bytes == 0) return time + ".";
  return concat(time, "; peak busbw ", gigabytes_a_second(peak->measured.busbw()), " GB/s", where(peak), ".");
}

inline model::sweep_curve curve_of(std::string name, const std::vector<model::result>& by_size) {
  std::vector<stats::point> points;
  points.reserve(by_size.size());
  for (const model::result& r : by_size) points.push_back({static_cast<double>(r.bytes), r.estimate.time});
  return {std::move(name), stats::fit_line(points), stats::find_cliffs(points),
          std::all_of(by_size.begin(), by_size.end(), [](const model::result& r) { return r.validated; })};
}

inline std::vector<std::string> curve_lines(const std::vector<table_row>& rows) {
  std::vector<std::string> labels;
  std::map<std::string, std::vector<model::result>> series;
  for (const table_row& row : rows) {
    for (const labelled_result& r : row) {
      const auto [entry, added] = series.try_emplace(r.label);
      if (added) labels.push_back(r.label);
      if (r.measured.ranks > 1) entry->second.push_back(r.measured);
    }
  }
  std::vector<std::string> lines;
  for (const std::string& label : labels) {
    const model::sweep_curve curve = curve_of(labels.size() > 1 ? " for " + label : "", series[label]);
    const auto heading = [&](const char* word) {
      return model::marked_unless(curve.validated, word + curve.name);
    };
    if (curve.fit) {
      lines.push_back(fmt::format("{}: {} µs + size / {} GB/s, typically {:.0f}% off.", heading("Fit"),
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
          concat(heading(falls.size() == 1 ? "Cliff" : "Cliffs"), ": bandwidth falls ", join(falls), "."));
  }
  return lines;
}

/// The row that comes nearest to its ceiling, for each source of one.
inline std::vector<std::string> ceiling_lines(const std::vector<table_row>& rows) {
  std::map<std::string, const model::result*> nearest;
  for (const table_row& row : rows) {
    for (const labelled_result& each : row) {
      const model::result& r = each.measured;
      if (r.bound.rate == 0) continue;
      const model::result*& best = nearest[r.bound.source];
      if (best == nullptr || r.busbw() / r.bound.rate > best->busbw() / best->bound.rate) best = &r;
    }
  }
  std::vector<std::string> lines;
  lines.reserve(nearest.size());
  for (const auto& [source, r] : nearest)
    lines.push_back(concat("At ", model::marked_unless(r->validated, format_size(r->bytes)), ", ",
                           model::judgement(r->bound, r->busbw())));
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
  std::map<std::string, std::vector<std::string>> verdicts;
  const std::map<std::string, double> errors = largest_errors(rows);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    for (const labelled_result& r : rows[at]) {
      const auto& c = r.measured.estimate.against_baseline;
      if (!c) continue;
      const labelled_result& baseline = rows[at].front();
      const auto [entry, added] = verdicts.try_emplace(
          concat(with_error(r, r.label, errors), " against ", with_error(baseline, baseline.label, errors)),
          rows.size());
      if (added) lines.push_back(entry->first);
      entry->second[at] =
          model::marked_unless(r.measured.validated && baseline.measured.validated, name_of(c->outcome));
    }
  }
  for (std::string& line : lines) {
    const std::vector<std::string>& by_row = verdicts.at(line);
    line += concat(
        ": ",
        by_size_range(
            rows, [&](const table_row& row) { return by_row[static_cast<std::size_t>(&row - rows.data())]; }),
        ".");
  }
  const auto fastest = [&](const table_row& row) { return winners(row, errors); };
  if (lines.size() > 1) lines.push_back(concat("Fastest: ", by_size_range(rows, fastest), "."));
  return lines;
}

/// Whom the mean ranks otherwise than the median does, beside `r`; null if nobody.
inline const labelled_result* rival_by_mean(const table_row& row, const labelled_result& r) {
  if (has_verdict(r.measured, stats::verdict::mixed)) return row.data();
  if (!r.measured.estimate.slower_on_average) return nullptr;
  const labelled_result* rival = nullptr;
  for (const labelled_result& other : row) {
    if (&other != &r && other.measured.time() >= r.measured.time() &&
        (rival == nullptr || other.measured.estimate.time.mean < rival->measured.estimate.time.mean))
      rival = &other;
  }
  // A challenger's mixed verdict says the same of the baseline already.
  return rival != nullptr && &r == row.data() && has_verdict(rival->measured, stats::verdict::mixed) ? nullptr
                                                                                                     : rival;
}

/// For each such pair, with the figures of the first size at which it is so.
inline std::vector<std::string> disagreement_lines(const std::vector<table_row>& rows) {
  std::vector<std::string> pairs;
  std::vector<std::string> lines;
  for (const table_row& row : rows) {
    for (const labelled_result& r : row) {
      const labelled_result* rival = rival_by_mean(row, r);
      if (rival == nullptr || contains(pairs, concat(r.label, "\n", rival->label))) continue;
      pairs.push_back(concat(r.label, "\n", rival->label));
      const stats::summary& ours = r.measured.estimate.time;
      const stats::summary& theirs = rival->measured.estimate.time;
      lines.push_back(
          fmt::format("Median and mean disagree: at {}, {} has a median of {} µs against {} µs for {}, but a "
                      "mean of {} µs "
                      "against {} µs.",
                      format_size(r.measured.bytes), r.marked_label(), microseconds(ours.median),
                      microseconds(theirs.median), rival->marked_label(), microseconds(ours.mean),
                      microseconds(theirs.mean)));
    }
  }
  return lines;
}

inline std::vector<std::string> conclusions(const std::vector<table_row>& rows, bool pipelined) {
  if (rows.empty()) return {};
  std::vector<std::string> lines = verdict_lines(rows);
  for (std::string& line : disagreement_lines(rows)) lines.push_back(std::move(line));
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

}  // namespace collbench::detail::output
