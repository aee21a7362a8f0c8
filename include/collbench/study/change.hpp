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

  /// With `pooled`, the interval is for the middle one of so many rows like this.
  static change between(const result& old, const result& fresh, double risk = 0.05, std::size_t pooled = 1) {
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
    const auto variance = [pooled](const result& r, std::size_t count) {
      return (std::pow(assumed_launch_spread, 2) +
              std::pow(assumed_row_spread(r), 2) / static_cast<double>(pooled)) /
             static_cast<double>(count);
    };
    const double reach = assumed ? stats::normal_quantile(risk / 2) *
                                       std::sqrt(variance(old, then.size()) + variance(fresh, now.size()))
                                 : stats::log_ratio_reach(then, now, risk);
    return {ratio, {ratio / std::exp(reach), ratio * std::exp(reach)}, assumed};
  }
};

/// How the state of the same cores differed between two records; empty if it hardly did.
inline std::string change_of_cores(const core_state& old, const core_state& fresh) {
  const auto differ = [](double a, double b, double factor) {
    return std::min(a, b) > 0 && std::max(a, b) > factor * std::min(a, b);
  };
  return differ(old.latency, fresh.latency, 1.7)
             ? fmt::format("cores {:.0f} ns apart then, {:.0f} now", 1e9 * old.latency, 1e9 * fresh.latency)
         : differ(old.step, fresh.step, 1.15)
             ? fmt::format("cores {:.2f} times as fast now", old.step / fresh.step)
             : "";
}

}  // namespace collbench::detail
