// Comparisons in which a launch is the unit: few values, far from normal, and not taken in pairs.
#pragma once

#include <collbench/stats/paired.hpp>

namespace collbench::stats {

/// The x beyond which a normal distribution has `tail`.
inline double normal_quantile(double tail) {
  double low = 0;
  double high = 40;
  for (int step = 0; step < 60; ++step)
    (std::erfc((low + high) / 2 / std::numbers::sqrt2) / 2 > tail ? low : high) = (low + high) / 2;
  return low;
}

/// How many of the m x n pairs may be cut from either end so that Mann and Whitney's interval still misses
/// with at most `risk`, counted from 1. It is 0 where even the extremes miss more often.
inline std::size_t rank_sum_cut(std::size_t m, std::size_t n, double risk) {
  const auto pairs = static_cast<double>(m * n);
  if (m * n > 900)
    return static_cast<std::size_t>(std::max(
        pairs / 2 + 0.5 - normal_quantile(risk / 2) * std::sqrt(pairs * static_cast<double>(m + n + 1) / 12),
        0.0));
  // The orderings by their statistic are the coefficients of a Gaussian binomial.
  std::vector<double> ways(m * n + 1);
  ways[0] = 1;
  double all = 1;
  for (std::size_t i = 1; i <= m; ++i) {
    for (std::size_t u = m * n; u >= n + i; --u) ways[u] -= ways[u - n - i];
    for (std::size_t u = i; u <= m * n; ++u) ways[u] += ways[u - i];
    all *= static_cast<double>(n + i) / static_cast<double>(i);
  }
  std::size_t cut = 0;
  double tail = ways[0];
  while (tail <= all * risk / 2) tail += ways[++cut];
  return cut;
}

/// The k-th smallest, from 1, of all ratios of one sorted value to another, without listing them.
inline double kth_ratio(std::span<const double> above, std::span<const double> below, std::size_t k) {
  double low = above.front() / below.back();
  double high = above.back() / below.front();
  for (int step = 0; step < 40; ++step) {
    const double middle = std::sqrt(low * high);
    std::size_t count = 0;
    for (std::size_t taken = 0; const double divisor : below) {
      while (taken < above.size() && above[taken] <= middle * divisor) ++taken;
      count += taken;
    }
    (count >= k ? high : low) = middle;
  }
  return high;
}

/// The median of all ratios of a baseline's launch to a challenger's (Hodges and Lehmann). The verdict
/// shares a risk of 5% among the challengers. Too few launches leave the interval unbounded.
inline comparison compare_launches(const std::vector<double>& baseline, const std::vector<double>& challenger,
                                   std::size_t challengers, double precision) {
  const std::vector<double> above = sorted(baseline);
  const std::vector<double> below = sorted(challenger);
  const std::size_t pairs = above.size() * below.size();
  const auto cut_at = [&](std::size_t k) {
    return k == 0 ? interval{} : interval{kth_ratio(above, below, k), kth_ratio(above, below, pairs + 1 - k)};
  };
  const interval middle = cut_at((pairs + 1) / 2);
  const double speedup = std::sqrt(middle.low * middle.high);
  return {
      speedup, cut_at(rank_sum_cut(above.size(), below.size(), 0.05)),
      verdict_from(cut_at(rank_sum_cut(above.size(), below.size(), 0.05 / static_cast<double>(challengers))),
                   speedup, precision)};
}

/// For contenders that met in each launch: the median of their speed-ups, which what differs between launches
/// does not blur.
inline comparison compare_within_launches(const std::vector<double>& speedups, std::size_t challengers,
                                          double precision) {
  const summary s = summarise(speedups);
  return {s.median, s.has_interval() ? s.bounds : interval{},
          verdict_from(median_interval(sorted(speedups), 0.05 / static_cast<double>(challengers)), s.median,
                       precision)};
}

/// Where the mean of `further` launches falls with 95% probability, if the logarithms of the times are
/// normal.
inline interval prediction_interval(const std::vector<double>& times, std::size_t further = 1) {
  if (times.size() < 3) return {};
  std::vector<double> logs = times;
  for (double& value : logs) value = std::log(value);
  // Student's quantile, within 2% from two degrees of freedom on.
  const auto freedom = static_cast<double>(times.size() - 1);
  const double t = 1.96 + 2.37 / freedom + 2.82 / (freedom * freedom) + 3.5 / (freedom * freedom * freedom);
  const double reach = t * standard_deviation(logs) *
                       std::sqrt(1 / static_cast<double>(further) + 1 / static_cast<double>(times.size()));
  return {std::exp(mean(logs) - reach), std::exp(mean(logs) + reach)};
}

}  // namespace collbench::stats
