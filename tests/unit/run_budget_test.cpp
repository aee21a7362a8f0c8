// The guarantee behind a verdict, and how a run's time is shared among its comparisons.
#include <collbench/detail/stats/run_budget.hpp>
#include <random>

#include "support/catch.hpp"

namespace {

namespace timing = collbench::detail::stats;

struct simulated_sweep {
  double seconds = 0;
  std::vector<timing::speedup_estimate> verdicts{};
  std::vector<double> forecast_ends{};  ///< Before each size but the first.
};

/// Two contenders from 8 B to 64 MiB, at 2 GB/s and with 4% of noise. The second takes `slowdown` times as
/// long.
simulated_sweep simulate_sweep(double slowdown, std::optional<double> total, std::uint64_t seed = 1) {
  std::vector<timing::planned_work> plan;
  for (std::size_t bytes = 8; bytes <= 64U << 20U; bytes *= 2) plan.push_back({bytes, 2});
  timing::run_budget budget(plan, total);
  std::mt19937_64 random(seed);
  simulated_sweep run;
  for (std::size_t i = 0; i < plan.size(); ++i) {
    if (const auto left = budget.seconds_left(run.seconds)) run.forecast_ends.push_back(run.seconds + *left);
    const double turn = 2e-5 + static_cast<double>(plan[i].bytes) / 2e9;
    const double round = turn * (plan[i].bytes < timing::beyond_caches ? 4.4 : 2);
    std::vector<std::size_t> rounds_of(2);
    timing::pacer pace({.fewest_rounds = timing::fewest_rounds(2), .answer_budget = HUGE_VAL}, 0.02,
                       rounds_of, budget.share_of(i, run.seconds));
    std::vector<std::vector<double>> series(2);
    const auto estimates = [&] { return timing::estimate_all(series, 0.02); };
    const auto elapsed = [&] { return round * static_cast<double>(series[0].size()); };
    while (const std::size_t rounds = pace.next({series[0].size(), elapsed(), round}, {0, 1}, estimates)) {
      for (std::size_t sample = 0; sample < 2 * rounds; ++sample)
        series[sample % 2].push_back((sample % 2 == 0 ? 1 : slowdown) *
                                     std::lognormal_distribution<>(0, 0.04)(random));
    }
    budget.record(i, {elapsed() + 4 * turn, pace.spare_taken(), turn});
    run.seconds += elapsed() + 4 * turn;
    run.verdicts.push_back(estimates()[1].against_baseline.value_or(timing::speedup_estimate{}));
  }
  return run;
}

std::ptrdiff_t sizes_called(const simulated_sweep& run, timing::verdict outcome) {
  return std::count_if(run.verdicts.begin(), run.verdicts.end(),
                       [outcome](const timing::speedup_estimate& each) { return each.outcome == outcome; });
}

}  // namespace

TEST_CASE("the bets are fair, so a fair coin excludes its median no more often than the risk", "[budget]") {
  CHECK(timing::winnings(0, 0) == Approx(1));
  CHECK(timing::winnings(5, 3) == Approx((timing::winnings(6, 3) + timing::winnings(5, 4)) / 2));
  // Exactly, with a look after each of 1000 samples: by how many fell below, the chance of no miss so far.
  std::vector<double> unmissed{1};
  std::vector<double> ranks;
  while (ranks.size() < 1000) {
    ranks.push_back(static_cast<double>(ranks.size()));
    const timing::interval kept = timing::anytime_median_interval(ranks, 0.02);
    unmissed.push_back(0);
    for (std::size_t below = unmissed.size(); below-- != 0;) {
      const double median = static_cast<double>(below) - 0.5;
      const double reached = (unmissed[below] + (below == 0 ? 0 : unmissed[below - 1])) / 2;
      unmissed[below] = kept.low < median && median < kept.high ? reached : 0;
    }
  }
  const double missed = 1 - std::accumulate(unmissed.begin(), unmissed.end(), 0.0);
  CHECK(missed <= 0.02);
  CHECK(missed > 0.01);
  CHECK(timing::fewest_rounds(2) == 8);
  CHECK(timing::fewest_rounds(15) == 12);
}

TEST_CASE("an undecided comparison has a margin, unless its rounds say little or the means object",
          "[budget]") {
  const std::vector<double> steady(8, 1);
  std::vector<double> other{1.01, 0.99, 1.03, 0.98, 1, 1.02, 0.99, 1.01};
  const timing::speedup_estimate found = timing::compare(steady, other, 1, 0.02);
  CHECK(found.has_only_margin());
  CHECK(found.margin == Approx(0.03));
  other.back() = 3;
  CHECK_FALSE(timing::compare(steady, other, 1, 0.02).has_only_margin());
  other.pop_back();
  CHECK_FALSE(timing::compare(steady, other, 1, 0.02).has_only_margin());
  std::vector<double> stalling(100, 1);
  std::fill_n(stalling.begin(), 8, 50);
  const timing::speedup_estimate doubted = timing::compare(std::vector<double>(100, 1), stalling, 1, 0.02);
  CHECK(doubted.outcome == timing::verdict::undecided);
  CHECK_FALSE(doubted.has_only_margin());
  CHECK(doubted.suspected);
}

TEST_CASE("a run keeps to its total, and more time decides more sizes", "[budget]") {
  std::ptrdiff_t decided = 0;
  for (const double total : {2.0, 5.0, 20.0}) {
    const simulated_sweep run = simulate_sweep(1, total);
    CHECK(run.seconds <= 1.1 * total);
    CHECK(sizes_called(run, timing::verdict::same) > decided);
    decided = sizes_called(run, timing::verdict::same);
  }
  // Time that is short costs no clear verdict, and time that is not needed is not taken.
  CHECK(sizes_called(simulate_sweep(2, 0.001), timing::verdict::slower) == 24);
  CHECK(simulate_sweep(2, 1000).seconds < 20);
}

TEST_CASE("by default the cheap sizes get the spare time, and a slowdown of 3% is found", "[budget]") {
  std::ptrdiff_t found = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const simulated_sweep equal = simulate_sweep(1, {}, seed);
    CHECK(equal.seconds < 7);
    CHECK(sizes_called(equal, timing::verdict::undecided) <= 5);
    simulated_sweep slowed = simulate_sweep(1.03, {}, seed);
    slowed.verdicts.resize(21);
    found += sizes_called(slowed, timing::verdict::slower);
  }
  CHECK(found >= 200);
}

TEST_CASE("without spare time, a clear lead outlasts one interruption, and a near tie rests", "[budget]") {
  std::vector<std::vector<double>> series{std::vector<double>(9, 2), std::vector<double>(9, 1), {}};
  series[1][3] = 2.1;
  for (std::size_t round = 0; round < 9; ++round) series[2].push_back(round % 2 == 0 ? 1.9 : 2.1);
  std::vector<std::size_t> rounds_of(3);
  timing::pacer pace({.fewest_rounds = 9, .answer_budget = 100}, 0.02, rounds_of,
                     {.for_means = 0, .for_answer = 0, .for_suspect = 0, .rounds_for_clear_lead = 18});
  const auto estimates = [&] { return timing::estimate_all(series, 0.02); };
  while (const std::size_t rounds =
             pace.next({series[0].size(), static_cast<double>(series[0].size()), 1}, {0, 1, 2}, estimates)) {
    REQUIRE(pace.resting() == std::vector<char>{0, 0, 1});
    series[0].resize(series[0].size() + rounds, 2);
    series[1].resize(series[0].size(), 1);
  }
  CHECK(estimates()[1].against_baseline.value_or(timing::speedup_estimate{}).outcome ==
        timing::verdict::faster);
}

TEST_CASE("the forecast of a run's end improves as it goes on, and counts repetitions", "[budget]") {
  const simulated_sweep run = simulate_sweep(2, {});
  REQUIRE(run.forecast_ends.size() == 23);
  for (const double end : run.forecast_ends) CHECK(std::abs(std::log2(end / run.seconds)) < 2);
  CHECK(run.forecast_ends[21] == Approx(run.seconds).epsilon(0.6));
  CHECK(run.forecast_ends[22] == Approx(run.seconds).epsilon(0.2));

  timing::run_budget repeated({{.bytes = 8, .visits = 4}}, 8.0);
  CHECK_FALSE(repeated.seconds_left(0).has_value());
  CHECK(repeated.share_of(0, 0).for_precision == 2);
  repeated.record(0, {.all = 2});
  repeated.record(0, {.all = 2});
  CHECK(repeated.seconds_left(4) == 4.0);
}
