// Comparisons in which a launch is the unit: few values, far from normal, and not taken in pairs.
#pragma once

#include <collbench/detail/stats/paired.hpp>

namespace collbench::detail::stats {

/// The x beyond which a normal distribution has `tail`.
inline double normal_quantile(double tail) {
  // Newton's method on the tail's logarithm, which is nearly a parabola.
  double x = std::sqrt(-2 * std::log(tail));
  for (int step = 0; step < 5; ++step) {
    const double beyond = std::erfc(x / std::numbers::sqrt2) / 2;
    x += std::log(beyond / tail) * beyond * std::sqrt(2 * std::numbers::pi) * std::exp(x * x / 2);
  }
  return x;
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

/// From the k-th smallest ratio to the k-th largest; unbounded for k = 0.
inline interval between_ratios(std::span<const double> above, std::span<const double> below, std::size_t k) {
  return k == 0 ? interval{}
                : interval{kth_ratio(above, below, k),
                           kth_ratio(above, below, above.size() * below.size() + 1 - k)};
}

/// Mann and Whitney's interval for the ratio of two sorted samples. Too few values leave it unbounded.
inline interval ratio_interval(std::span<const double> above, std::span<const double> below, double risk) {
  return between_ratios(above, below, rank_sum_cut(above.size(), below.size(), risk));
}

/// The median of all ratios of a baseline's launch to a challenger's (Hodges and Lehmann). The verdict
/// shares a risk of 5% among the challengers.
inline speedup_estimate compare_launches(const std::vector<double>& baseline,
                                         const std::vector<double>& challenger, std::size_t challengers,
                                         double precision) {
  const std::vector<double> above = sorted(baseline);
  const std::vector<double> below = sorted(challenger);
  const interval middle = between_ratios(above, below, (above.size() * below.size() + 1) / 2);
  const double speedup = std::sqrt(middle.low * middle.high);
  return judge(speedup, ratio_interval(above, below, 0.05),
               ratio_interval(above, below, 0.05 / static_cast<double>(challengers)), precision);
}

/// For contenders that met in each launch: the median of their speed-ups, which what differs between launches
/// does not blur.
inline speedup_estimate compare_within_launches(const std::vector<double>& speedups, std::size_t challengers,
                                                double precision) {
  const summary s = summarise(speedups);
  return judge(s.median, s.has_interval() ? s.bounds : interval{},
               median_interval(sorted(speedups), 0.05 / static_cast<double>(challengers)), precision);
}

/// The verdict on the medians, unless that on the means is its opposite, or tells apart what seemed the same.
inline verdict verdict_with_means(verdict of_medians, verdict of_means) {
  const bool means_differ = of_means == verdict::faster || of_means == verdict::slower;
  return means_differ && of_medians != verdict::undecided && of_medians != of_means ? verdict::mixed
                                                                                    : of_medians;
}

/// With fewer launches of each, not even the clearest difference gets a verdict.
inline std::size_t fewest_launches_for_verdict(std::size_t challengers, bool within_launches) {
  std::size_t launches = 0;
  // The signs, or the orders, that chance could give. Two of them are the clearest.
  for (double outcomes = 1; 2 / outcomes > 0.05 / static_cast<double>(challengers);) {
    ++launches;
    outcomes *= within_launches ? 2 : 4 - 2 / static_cast<double>(launches);
  }
  return launches;
}

/// Student's quantile, by Cornish and Fisher's series. It holds from three degrees of freedom on.
inline double student_quantile(double tail, double freedom) {
  const double z = normal_quantile(tail);
  const double s = z * z;
  return z * (1 + ((s + 1) / 4 +
                   ((5 * s * s + 16 * s + 3) / 96 + (((3 * s + 19) * s + 17) * s - 15) / 384 / freedom) /
                       freedom) /
                      freedom);
}

/// How far the logarithm of two samples' ratio may be off, if they are log-normal with one spread. One of
/// them may be a single launch.
inline double log_ratio_reach(const std::vector<double>& a, const std::vector<double>& b, double risk) {
  double squares = 0;
  for (std::vector<double> logs : {a, b}) {
    for (double& value : logs) value = std::log(value);
    if (logs.size() > 1)
      squares += std::pow(standard_deviation(logs), 2) * static_cast<double>(logs.size() - 1);
  }
  const auto m = static_cast<double>(a.size());
  const auto n = static_cast<double>(b.size());
  return student_quantile(risk / 2, m + n - 2) * std::sqrt(squares / (m + n - 2) * (1 / m + 1 / n));
}

}  // namespace collbench::detail::stats
