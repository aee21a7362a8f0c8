// When to stop sampling, and how many rounds to take before asking again.
#pragma once

#include <algorithm>
#include <cmath>
#include <collbench/detail/stats/paired.hpp>
#include <collbench/detail/stats/summary.hpp>
#include <cstddef>
#include <optional>
#include <vector>

namespace collbench::detail::stats {

inline constexpr std::size_t most_rounds = 1'000'000;
inline constexpr std::size_t most_rounds_per_block = 4096;
inline constexpr std::size_t watched_rounds = 200;

/// What the samples say about one contender of a comparison.
struct estimate {
  summary time;
  std::optional<speedup_estimate> against_baseline;  ///< Absent for the baseline.
  bool converged = false;
  /// A contender with no lower a median is provably faster on average, so the median wins this one nothing.
  bool slower_on_average = false;
  bool in_doubt = false;  ///< The means point that way, but prove nothing yet.
};

/// `series` holds each contender's samples by round, the baseline's first. Times come from the rounds that
/// all took part in, so that they can be set side by side. A pair's further rounds go into its speed-up.
inline std::vector<estimate> estimate_all(const std::vector<std::vector<double>>& series, double precision) {
  std::vector<estimate> estimates;
  std::ptrdiff_t common = PTRDIFF_MAX;
  for (const std::vector<double>& samples : series) common = std::min(common, std::ssize(samples));
  for (const std::vector<double>& samples : series) {
    estimate e{.time = summarise({samples.begin(), samples.begin() + common}), .against_baseline = {}};
    e.converged = e.time.within(precision);
    if (!estimates.empty()) {
      e.against_baseline = compare(series.front(), samples, series.size() - 1, precision);
      e.converged = e.converged && e.against_baseline->within(precision);
    }
    estimates.push_back(e);
  }
  const double lead = 1 + precision / 2;
  const double risk = verdict_risk / static_cast<double>(series.size() * series.size());
  for (std::size_t i = 0; i < series.size(); ++i) {
    estimate& e = estimates[i];
    for (std::size_t other = 0; other < series.size(); ++other) {
      const summary& theirs = estimates[other].time;
      if (e.time.median > theirs.median || e.time.mean <= lead * theirs.mean) continue;
      const std::span ours = std::span(series[i]).first(static_cast<std::size_t>(common));
      e.slower_on_average =
          e.slower_on_average || slower_on_average(ours, series[other], lead, risk) == evidence::proof;
      e.in_doubt = e.in_doubt || e.time.bounds.high * lead < theirs.bounds.low;
    }
    e.in_doubt = e.in_doubt && !e.slower_on_average;
  }
  return estimates;
}

inline bool is_undecided(const estimate& e) {
  return e.against_baseline && e.against_baseline->outcome == verdict::undecided;
}

/// An interval that is ten times too wide is no answer. But times that fall into two heaps have no narrow
/// interval to wait for.
inline bool lacks_a_time(const estimate& e, double precision) {
  return !e.time.within(10 * precision) &&
         (!e.against_baseline || e.against_baseline->outcome != verdict::mixed);
}

inline std::size_t fewest_rounds(std::size_t contenders) {
  return contenders > 1 ? fewest_rounds_for_verdict(contenders - 1) : fewest_samples;
}

struct stopping_rule {
  std::size_t fixed_rounds = 0;  ///< When set, nothing else counts.
  std::size_t fewest_rounds = fewest_samples;
  double shortest = 0;       ///< Seconds to sample even when the first samples happen to agree.
  double budget = 0;         ///< Seconds after which to give up on the precision.
  double answer_budget = 0;  ///< And on everything else.
  /// Seconds in which to reach `watched_rounds`, so that a cost that comes now and then gets to show.
  double watch_budget = 0;
};

struct sampling_progress {
  std::size_t rounds = 0;
  double elapsed = 0;
  double seconds_per_round = 0;
};

inline std::size_t rounds_until(double deadline, const sampling_progress& now) {
  const double rounds = std::ceil((deadline - now.elapsed) / now.seconds_per_round);
  return static_cast<std::size_t>(std::clamp(rounds, 0.0, static_cast<double>(most_rounds_per_block)));
}

/// The rounds that are still due, whatever the samples say.
inline std::size_t rounds_required(const stopping_rule& rule, const sampling_progress& now) {
  const auto short_of = [&now](std::size_t rounds) { return rounds - std::min(rounds, now.rounds); };
  return std::max({short_of(rule.fewest_rounds), rounds_until(rule.shortest, now),
                   std::min(short_of(watched_rounds), rounds_until(rule.watch_budget, now))});
}

/// The rounds in the next block. The last block ends as near to the `deadline` as it can, and then this is 0.
inline std::size_t rounds_before(double deadline, const sampling_progress& now) {
  return std::min(rounds_until(deadline - now.seconds_per_round / 2, now),
                  std::max<std::size_t>(now.rounds / 4, 3));
}

}  // namespace collbench::detail::stats
