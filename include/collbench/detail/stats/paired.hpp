// Speed-ups and verdicts from samples that were taken in turns.
#pragma once

#include <array>
#include <cmath>
#include <collbench/detail/stats/averages.hpp>
#include <collbench/detail/stats/summary.hpp>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace collbench::detail::stats {

/// `mixed`: the median says one thing, and the mean provably another.
enum class verdict : std::uint8_t { faster, slower, same, undecided, mixed };

constexpr std::string_view name_of(verdict v) {
  return std::array<std::string_view, 5>{"faster", "slower", "same", "undecided",
                                         "mixed"}[static_cast<std::size_t>(v)];
}

/// The chance that any challenger of one comparison gets a verdict that is wrong.
inline constexpr double verdict_risk = 0.02;

struct speedup_estimate {
  double speedup = 1;     ///< The median over the rounds of the baseline's time over the challenger's.
  interval bounds{1, 1};  ///< Its 95% interval; the ratios' range where they are too few for one.
  verdict outcome = verdict::undecided;
  /// Neither time exceeds the other by more than this share, as surely as a verdict holds.
  double margin = HUGE_VAL;
  bool suspected =
      false;  ///< The medians hint at a difference, or the means at a cost that the medians hide.

  /// Whether it is undecided, but has proven a margin that is worth saying.
  [[nodiscard]] bool has_only_margin() const { return outcome == verdict::undecided && margin < 1; }
  [[nodiscard]] bool within(double precision) const { return bounds.reach(speedup) <= precision * speedup; }
};

/// `same` means proven to lie within `precision` of the baseline. A winner must also lead by half of
/// that, because code placement alone moves identical algorithms by a few parts in a thousand.
inline verdict verdict_from(const interval& strict, double speedup, double precision) {
  const double lead = 1 + precision / 2;
  if (strict.low > 1 / (1 + precision) && strict.high < 1 + precision) return verdict::same;
  if (strict.low > 1 && speedup > lead) return verdict::faster;
  return strict.high < 1 && speedup < 1 / lead ? verdict::slower : verdict::undecided;
}

/// `usual` is the 95% interval, and `strict` the one that has the verdict's risk.
inline speedup_estimate judge(double speedup, const interval& usual, const interval& strict,
                              double precision) {
  return {.speedup = speedup,
          .bounds = usual,
          .outcome = verdict_from(strict, speedup, precision),
          .margin = strict.bounded() ? std::max(strict.high, 1 / strict.low) - 1 : HUGE_VAL};
}

/// What the means have against the median's verdict, or against its leaning while it has none.
inline evidence objection_of_means(std::span<const double> baseline, std::span<const double> challenger,
                                   const speedup_estimate& medians, double precision, double risk) {
  if (medians.outcome == verdict::same) {
    return std::max(slower_on_average(challenger, baseline, 1 + precision, risk),
                    slower_on_average(baseline, challenger, 1 + precision, risk));
  }
  const double lead = 1 + precision / 2;
  return medians.speedup > 1 ? slower_on_average(challenger, baseline, lead, risk)
                             : slower_on_average(baseline, challenger, lead, risk);
}

inline speedup_estimate compare(std::span<const double> baseline, std::span<const double> challenger,
                                std::size_t challengers, double precision) {
  std::vector<double> ratios(std::min(baseline.size(), challenger.size()));
  for (std::size_t i = 0; i < ratios.size(); ++i) ratios[i] = baseline[i] / challenger[i];
  ratios = sorted(std::move(ratios));

  const interval usual = median_interval(ratios);
  const double risk = verdict_risk / static_cast<double>(challengers);
  speedup_estimate result =
      judge(median(ratios), usual.bounded() ? usual : between_order_statistics(ratios, 1),
            anytime_median_interval(ratios, risk), precision);
  const interval likely = median_interval(ratios, 0.3);
  result.suspected = likely.low > 1 || likely.high < 1;
  const evidence objection = objection_of_means(baseline, challenger, result, precision, risk);
  if (objection < evidence::strong) return result;
  result.outcome = objection == evidence::proof ? verdict::mixed : verdict::undecided;
  result.margin = HUGE_VAL;
  result.suspected = true;
  return result;
}

/// By what factor the rounds must grow for a verdict, if the truth is a standard error kinder than the
/// estimate. A verdict needs an interval that is about 1.8 times as wide as the 95% one.
inline double growth_until_verdict(const speedup_estimate& so_far, double precision) {
  const double reach = std::log(so_far.bounds.high / so_far.bounds.low) / 2;
  const double lead = std::abs(std::log(so_far.speedup));
  const double room = std::max(lead + reach / 2, precision - std::max(lead - reach / 2, 0.0));
  return std::pow(1.8 * reach / room, 2);
}

/// The fewest rounds after which a challenger that won every one of them is called faster.
inline std::size_t fewest_rounds_for_verdict(std::size_t challengers) {
  std::vector<double> wins(fewest_samples, 1);
  while (!anytime_median_interval(wins, verdict_risk / static_cast<double>(challengers)).bounded())
    wins.push_back(1);
  return wins.size();
}

}  // namespace collbench::detail::stats
