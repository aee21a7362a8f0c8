#include <collbench/detail/stats/pacing.hpp>
#include <collbench/detail/stats/straggler.hpp>
#include <collbench/detail/stats/ticks.hpp>
#include <collbench/detail/stats/turns.hpp>
#include <map>

#include "support/catch.hpp"

using namespace collbench::detail::stats;

namespace {

std::vector<double> one_to(std::size_t n) {
  std::vector<double> values(n);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

enum class noise : std::uint8_t { plain, heavy_tails, drift, coarse_clock, slow_first_turn };

/// What the clock reads for a turn that would take `time` on a quiet machine.
double reading(noise kind, double time, bool first_turn, std::mt19937_64& random) {
  time *= std::lognormal_distribution<>(0, 0.03)(random);
  if (kind == noise::heavy_tails) time += std::abs(std::cauchy_distribution<>(0, 3)(random));
  if (kind == noise::slow_first_turn && first_turn) time *= 1.05;
  if (kind != noise::coarse_clock) return time;
  return spread_over_tick(10 * std::floor(time / 10 + std::uniform_real_distribution<>()(random)), 10,
                          random);
}

/// A comparison, sampled and stopped as the runner does it. The last member takes `slowdown` times as long.
std::vector<estimate> simulate(noise kind, std::size_t members, double slowdown, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  turn_order order(members, seed);
  std::vector<std::vector<double>> series(members);
  std::vector<std::size_t> live(members);
  std::iota(live.begin(), live.end(), 0);
  std::vector<std::size_t> rounds_of(members);
  pacer pace({.fewest_rounds = fewest_rounds(members), .budget = 50, .answer_budget = 1000}, 0.02, rounds_of,
             {.for_answer = 1000, .for_suspect = 1500, .gives_up_early = true});
  const auto estimates = [&] { return estimate_all(series, 0.02); };
  double level = 100;
  for (std::size_t rounds = 0;;) {
    std::size_t block = pace.next({rounds, static_cast<double>(rounds), 1}, live, estimates);
    if (block == 0) return estimates();
    for (rounds += block; block != 0; --block) {
      const std::vector<std::size_t>& turns = order.next();
      for (const std::size_t m : turns) {
        if (pace.resting()[m] != 0) continue;
        if (kind == noise::drift) level *= std::lognormal_distribution<>(0.0005, 0.002)(random);
        series[m].push_back(reading(kind, level * (m + 1 == members ? slowdown : 1), m == turns[0], random));
      }
    }
  }
}

bool declares_winner(const estimate& e) {
  return e.against_baseline &&
         (e.against_baseline->outcome == verdict::faster || e.against_baseline->outcome == verdict::slower);
}

}  // namespace

TEST_CASE("the median's interval has the ranks of the sign test's tables") {
  CHECK_FALSE(median_interval(one_to(5)).bounded());
  for (const auto& [n, low] :
       std::map<std::size_t, double>{{6, 1}, {8, 1}, {9, 2}, {20, 6}, {100, 40}, {1000, 469}}) {
    const interval found = median_interval(one_to(n));
    CHECK(found.low == low);
    CHECK(found.high == static_cast<double>(n) + 1 - low);
  }
}

TEST_CASE("a summary has the median, the mean and the nearest-rank p99") {
  std::vector<double> values = one_to(200);
  values.back() = 20100;
  const summary s = summarise(values);
  CHECK(s.median == 100.5);
  CHECK(s.mean == 200);
  CHECK(s.p99 == 198);
  CHECK_FALSE(summarise({1, 1, 1, 1, 1}).within(0.02));
  CHECK(summarise({1, 1, 1, 1, 1, 1}).within(0.02));
}

TEST_CASE("equal contenders rarely get a winner, and their interval holds 1") {
  const noise kind =
      GENERATE(noise::plain, noise::heavy_tails, noise::drift, noise::coarse_clock, noise::slow_first_turn);
  int misses = 0;
  int winners = 0;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    const estimate e = simulate(kind, 2, 1, seed)[1];
    const interval bounds = e.against_baseline.value_or(speedup_estimate{.bounds = {2, 2}}).bounds;
    misses += bounds.low > 1 || bounds.high < 1 ? 1 : 0;
    winners += declares_winner(e) ? 1 : 0;
  }
  CAPTURE(kind);
  CHECK(misses <= 60);
  CHECK(winners <= 20);
}

TEST_CASE("a contender that is 3% slower is called slower") {
  const noise kind =
      GENERATE(noise::plain, noise::heavy_tails, noise::drift, noise::coarse_clock, noise::slow_first_turn);
  int called = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    called += simulate(kind, 2, 1.03, seed)[1].against_baseline.value_or(speedup_estimate{}).outcome ==
                      verdict::slower
                  ? 1
                  : 0;
  }
  CAPTURE(kind);
  CHECK(called >= 180);
}

TEST_CASE("many equal contenders make a false winner no likelier") {
  int with_winner = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const std::vector<estimate> estimates = simulate(noise::heavy_tails, 9, 1, seed);
    with_winner += std::any_of(estimates.begin(), estimates.end(), declares_winner) ? 1 : 0;
  }
  CHECK(with_winner <= 4);
}

TEST_CASE("a rare cost that outweighs a lead makes the verdict mixed, whichever contender has it") {
  std::vector<double> steady(2000, 20);
  std::vector<double> spiky(2000, 1);
  for (std::size_t round = 0; round < spiky.size(); round += 20) spiky[round] = 1000;
  // One long interruption of the other does not hide it.
  steady[7] = 30'000;
  CHECK(compare(steady, spiky, 1, 0.02).outcome == verdict::mixed);
  CHECK(compare(spiky, steady, 1, 0.02).outcome == verdict::mixed);
  const std::vector<estimate> three = estimate_all({std::vector<double>(2000, 200), spiky, steady}, 0.02);
  CHECK(three[1].against_baseline.value_or(speedup_estimate{}).outcome == verdict::faster);
  CHECK(three[1].slower_on_average);
  CHECK_FALSE(three[2].slower_on_average);
  // After a single such cost there is no proof, but sampling goes on.
  std::vector<estimate> early =
      estimate_all({std::vector<double>(20, 20), {spiky.begin(), spiky.begin() + 20}}, 0.02);
  CHECK(early[1].in_doubt);
  std::vector<std::size_t> rounds_of(2);
  pacer pace({.answer_budget = 100}, 0.02, rounds_of, {.for_means = 10, .for_answer = 0, .for_suspect = 0});
  CHECK(pace.next({20, 20, 1}, {0, 1}, [&] { return early; }) > 0);
  CHECK(pace.next({30, 30, 1}, {0, 1}, [&] { return early; }) == 0);
}

TEST_CASE("interruptions that hit both contenders alike cost no verdict") {
  int faster = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    std::vector<std::vector<double>> series(2);
    for (std::size_t turn = 0; turn < 2000; ++turn) {
      const double interruption = random() % 50 == 0 ? std::lognormal_distribution(3.0, 1.5)(random) : 0;
      series[turn % 2].push_back((turn % 2 == 0 ? 1.5 : 1) + interruption);
    }
    const verdict outcome = compare(series[0], series[1], 1, 0.02).outcome;
    REQUIRE(outcome != verdict::mixed);
    faster += outcome == verdict::faster ? 1 : 0;
  }
  CHECK(faster >= 198);
}

TEST_CASE("timed turns meet every phase of any period") {
  const std::size_t bytes = GENERATE(as<std::size_t>{}, beyond_caches - 1, beyond_caches);
  for (std::size_t period = 2; period <= 12; ++period) {
    std::mt19937_64 random(period);
    std::vector<int> hits(period);
    for (std::size_t sample = 0, calls = 0; sample < 1000 * period; ++sample) {
      calls += untimed_turns(false, bytes, random());
      ++hits[calls++ % period];
    }
    for (const int count : hits) CHECK(count == Approx(1000).margin(120));
  }
}

TEST_CASE("too few rounds give no verdict, however clear they look") {
  const std::size_t enough = fewest_rounds_for_verdict(1);
  const auto outcome = [](std::size_t n) {
    return compare(std::vector<double>(n, 2), std::vector<double>(n, 1), 1, 0.02).outcome;
  };
  CHECK(outcome(enough - 1) == verdict::undecided);
  CHECK(outcome(enough) == verdict::faster);
  CHECK(fewest_rounds_for_verdict(10) > enough);
}

TEST_CASE("in a cycle, every member has each position and each predecessor equally often") {
  const std::size_t members = GENERATE(range<std::size_t>(2, 10));
  turn_order order(members, members);
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> positions;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> successions;
  for (std::size_t round = 0; round < order.cycle(); ++round) {
    const std::vector<std::size_t>& turns = order.next();
    for (std::size_t i = 0; i < members; ++i) ++positions[{turns[i], i}];
    for (std::size_t i = 1; i < members; ++i) ++successions[{turns[i - 1], turns[i]}];
  }
  REQUIRE(positions.size() == members * members);
  REQUIRE(successions.size() == members * (members - 1));
  for (const auto& [pair, times] : positions) CHECK(times == order.cycle() / members);
  for (const auto& [pair, times] : successions) CHECK(times == order.cycle() / members);
}

TEST_CASE("sampling stops when settled or out of budget, but never before it has an interval") {
  const estimate settled{.time = summarise({1, 1, 1, 1, 1, 1}), .against_baseline = {}, .converged = true};
  const estimate imprecise{.time = summarise({1, 1, 1, 1, 1, 1.1}), .against_baseline = {}};
  const estimate useless{.time = summarise({1, 1, 1, 1, 1, 2}), .against_baseline = {}};
  const auto next = [](const sampling_progress& now, const estimate& e, std::size_t fixed = 0) {
    std::vector<std::size_t> rounds_of(1);
    pacer pace({.fixed_rounds = fixed, .shortest = 1, .budget = 10, .answer_budget = 11}, 0.02, rounds_of);
    return pace.next(now, {0}, [&] { return std::vector{e}; });
  };
  CHECK(next({.rounds = 2, .elapsed = 99, .seconds_per_round = 50}, settled) == 4);
  CHECK(next({.rounds = 8, .elapsed = 0.5, .seconds_per_round = 0.125}, settled) == 4);
  CHECK(next({.rounds = 8, .elapsed = 2, .seconds_per_round = 0.25}, settled) == 0);
  CHECK(next({.rounds = 100, .elapsed = 9, .seconds_per_round = 0.25}, imprecise) == 4);
  CHECK(next({.rounds = 100, .elapsed = 10, .seconds_per_round = 0.25}, imprecise) == 0);
  CHECK(next({.rounds = 100, .elapsed = 10, .seconds_per_round = 0.25}, useless) == 4);
  CHECK(next({.rounds = 100, .elapsed = 11, .seconds_per_round = 0.25}, useless) == 0);
  CHECK(next({.rounds = 3}, useless, 3) == 0);
}

TEST_CASE("the clock's tick is found through jitter and interruptions") {
  std::vector<double> readings{5000, 9000};
  for (int delay = 20; delay < 300; ++delay) readings.push_back(10 * std::floor(delay / 10.0));
  CHECK(tick_of(readings) == 10);
  std::vector<double> mostly_zero(90, 0);
  mostly_zero.resize(100, 1000);
  CHECK(tick_of(mostly_zero) == 1000);
}

TEST_CASE("a rank is named only when it is the slowest again and again") {
  std::vector<int> slowest(40, 3);
  CHECK(consistently_slowest(slowest) == 3);
  std::fill_n(slowest.begin(), 9, 0);
  CHECK_FALSE(consistently_slowest(slowest).has_value());
  CHECK_FALSE(consistently_slowest({3, 3, 3}).has_value());
}

TEST_CASE(
    "a challenger with its answer rests while another is undecided, and does so again in a repetition") {
  std::vector<std::size_t> rounds_of(3);
  const auto repetition = [&] {
    std::mt19937_64 random(3);
    std::vector<std::vector<double>> series(3);
    pacer pace({.fewest_rounds = 12, .budget = 20, .answer_budget = 200}, 0.02, rounds_of);
    for (double elapsed = 0;;) {
      const std::size_t rounds =
          pace.next({series[0].size(), elapsed, 3}, {0, 1, 2}, [&] { return estimate_all(series, 0.02); });
      if (rounds == 0) return std::vector{series[0].size(), series[1].size(), series[2].size()};
      for (std::size_t i = 0; i < 3 * rounds; ++i) {
        if (pace.resting()[i % 3] != 0) continue;
        series[i % 3].push_back((i % 3 == 1 ? 2 : 1) * std::uniform_real_distribution<>(0.8, 1.2)(random));
        ++elapsed;
      }
    }
  };
  const std::vector<std::size_t> first = repetition();
  CHECK(first[1] < 30);
  CHECK(first[2] > 150);
  CHECK(first[0] == first[2]);
  CHECK(repetition() == first);
}

TEST_CASE("once all have their precision, a decided challenger rests without waiting for the budget") {
  std::mt19937_64 random(3);
  std::vector<std::vector<double>> series(3);
  for (std::size_t i = 0; i < 60; ++i)
    series[i % 3].push_back(std::array{1.0, 2.0, 1.0}[i % 3] *
                            std::uniform_real_distribution<>(0.985, 1.015)(random));
  std::vector<estimate> estimates = estimate_all(series, 0.02);
  estimates[2].against_baseline = speedup_estimate{.outcome = verdict::undecided};
  for (const bool all_precise : {true, false}) {
    estimates[2].converged = all_precise;
    std::vector<std::size_t> rounds_of(3);
    pacer pace({.fewest_rounds = 12, .budget = 1000, .answer_budget = 2000}, 0.02, rounds_of);
    CHECK(pace.next({20, 60, 3}, {0, 1, 2}, [&] { return estimates; }) > 0);
    CHECK(pace.resting() == std::vector<char>{0, static_cast<char>(all_precise), 0});
  }
}
