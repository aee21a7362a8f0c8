// How a row's time has changed between two records.
#pragma once

#include <collbench/results/result.hpp>
#include <collbench/stats/launches.hpp>

namespace collbench::detail {

/// The standard deviation of a launch as a whole, where a record cannot show it.
inline constexpr double assumed_launch_spread = 0.021;

/// That of a row, which grows with the launch's own interval.
inline double assumed_row_spread(const result& r) {
  return r.estimate.time.bounds.bounded() ? 1.5 * r.estimate.time.relative_error() : assumed_launch_spread;
}

/// The new time over the old.
struct change {
  double ratio = 1;
  stats::interval bounds;  ///< Of the ratio.
  bool assumed = false;    ///< The records have too few launches to show how those vary.

  static change between(const result& old, const result& fresh, double risk = 0.05) {
    const auto launches = [](const result& r) {
      return r.launch_times.empty() ? std::vector{r.time()} : r.launch_times;
    };
    const std::vector<double> then = launches(old);
    const std::vector<double> now = launches(fresh);
    if (std::min(then.size(), now.size()) >= 4) {
      const stats::interval ranked = stats::ratio_interval(stats::sorted(now), stats::sorted(then), risk);
      if (ranked.bounded()) return {stats::compare_launches(now, then, 1, 0).speedup, ranked};
    }
    const double ratio = fresh.time() / old.time();
    const bool assumed = then.size() + now.size() < 5;
    const auto variance = [](const result& r, std::size_t count) {
      return (std::pow(assumed_launch_spread, 2) + std::pow(assumed_row_spread(r), 2)) /
             static_cast<double>(count);
    };
    const double reach = assumed ? stats::normal_quantile(risk / 2) *
                                       std::sqrt(variance(old, then.size()) + variance(fresh, now.size()))
                                 : stats::log_ratio_reach(then, now, risk);
    return {ratio, {ratio / std::exp(reach), ratio * std::exp(reach)}, assumed};
  }
};

/// Whether the same CPUs were much nearer to each other in one record. Its times then say little about the
/// other's.
inline bool cores_moved(const result& old, const result& fresh) {
  const auto [near, far] = std::minmax(old.core_latency, fresh.core_latency);
  return near > 0 && far > 1.5 * near;
}

inline std::string cores_text(const result& old, const result& fresh) {
  return fmt::format("cores {:.0f} ns apart then, {:.0f} now", 1e9 * old.core_latency,
                     1e9 * fresh.core_latency);
}

}  // namespace collbench::detail
