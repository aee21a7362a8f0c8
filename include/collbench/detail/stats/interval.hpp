// Intervals for a median, from order statistics. They assume nothing about the distribution.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>
#include <span>

namespace collbench::detail::stats {

struct interval {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  [[nodiscard]] bool bounded() const { return std::isfinite(low) && std::isfinite(high); }
  /// How far the farther end lies from `centre`.
  [[nodiscard]] double reach(double centre) const { return std::max(centre - low, high - centre); }
};

/// The fewest samples whose extremes enclose the median with 95% confidence.
inline constexpr std::size_t fewest_samples = 6;

inline double median(std::span<const double> sorted) {
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

/// The nearest-rank percentile.
inline double percentile(std::span<const double> sorted, std::size_t percent) {
  return sorted[(sorted.size() * percent + 99) / 100 - 1];
}

/// From the k-th smallest sample to the k-th largest; unbounded for k = 0.
inline interval between_order_statistics(std::span<const double> sorted, std::size_t k) {
  return k == 0 ? interval{} : interval{sorted[k - 1], sorted[sorted.size() - k]};
}

/// The narrowest such interval that holds the median with a `risk` of missing it (exact binomial).
inline interval median_interval(std::span<const double> sorted, double risk = 0.05) {
  const auto n = static_cast<double>(sorted.size());
  // More than six standard deviations out, the binomial's terms add up to less than 1e-9.
  auto below = static_cast<std::size_t>(std::max(0.0, n / 2 - 3 * std::sqrt(n)));
  for (double tail = 0;; ++below) {
    const auto k = static_cast<double>(below);
    tail +=
        std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) - n * std::numbers::ln2);
    if (tail > risk / 2) return between_order_statistics(sorted, below);
  }
}

/// What a stake of 1 has become after betting, at even odds, on an event that came `won` times and failed
/// `lost` times. The stake is split among bettors who each believe in one chance of the event. Most goes to
/// the bold ones: they win soonest, and only cases whose rounds are cheap can wait for the others.
inline double winnings(std::size_t won, std::size_t lost) {
  struct bettor {
    double chance;
    double stake;
  };
  constexpr std::array<bettor, 7> bettors{
      {{0.995, 0.38}, {0.86, 0.14}, {0.73, 0.18}, {0.64, 0.18}, {0.58, 0.09}, {0.54, 0.025}, {0.51, 0.005}}};
  double sum = 0;
  for (const auto& [chance, stake] : bettors) {
    sum += stake * std::exp(static_cast<double>(won) * std::log(2 * chance) +
                            static_cast<double>(lost) * std::log(2 - 2 * chance));
  }
  return sum;
}

/// An interval that misses the median with probability `risk` at most, however often it is recomputed while
/// samples arrive. A value is excluded once betting that samples fall on one side of it has multiplied the
/// stake by 2/risk. If no sample is likelier to fall on that side than on the other, whatever came before,
/// the chance of ever winning that much is at most risk/2 (Ville's inequality).
inline interval anytime_median_interval(std::span<const double> sorted, double risk) {
  const auto excluded = [&](std::size_t below) { return winnings(sorted.size() - below, below) >= 2 / risk; };
  std::size_t below = sorted.size() / 2;
  while (below > 0 && !excluded(below - 1)) --below;
  return between_order_statistics(sorted, below);
}

}  // namespace collbench::detail::stats
