// One repetition of a comparison set. All ranks of the team run this; rank 0 alone decides how long.
#pragma once

#include <bit>
#include <collbench/core/hash.hpp>
#include <collbench/runner/trial.hpp>
#include <collbench/stats/stopping.hpp>
#include <collbench/stats/straggler.hpp>
#include <collbench/stats/ticks.hpp>
#include <collbench/stats/turns.hpp>

namespace collbench::detail {

/// The clock's step in seconds: 1 ns on some CPUs, 10 ns or 40 ns on others.
inline double clock_tick() {
  static const double tick = [] {
    std::vector<double> readings;
    for (int delay = 0; delay < 512; ++delay) {
      const clock::time_point start = clock::now();
      for (int spin = 0; spin < delay; ++spin) asm volatile("");
      readings.push_back(seconds_since(start));
    }
    return std::max(stats::tick_of(readings), 1e-9);
  }();
  return tick;
}

/// What a set's first repetition settles for the later ones.
struct set_history {
  std::vector<standing> standings;
  std::size_t calls = 0;
  std::size_t rounds = 0;
  int repetitions = 0;
};

class measurement {
 public:
  measurement(stage& on, team& ranks, const comparison_set& set, set_history& history)
      : stage_(&on),
        o_(&on.o),
        everyone_(ranks.everyone.get()),
        set_(&set),
        history_(&history),
        seed_(mix(mix_text(on.o.seed, set.members.front().name),
                  static_cast<std::uint64_t>(history.repetitions))),
        trial_(on, ranks, set, history.standings),
        order_(set.members.size(), seed_),
        random_(seed_),
        samples_(set.members.size()) {}

  /// One result for each member, on rank 0.
  std::vector<result> run() {
    stage_->guard.warming_up(true);
    if (history_->calls == 0) history_->calls = set_->mode == timing::pipelined ? pipeline_depth() : 1;
    calls_ = furnish(history_->calls, set_->buffers);
    warm_up();
    stage_->guard.warming_up(false);
    sample();
    return results();
  }

 private:
  /// A pipelined sample is kept below this, so that slow calls do not use the budget up in one.
  static constexpr double longest_sample = 0.02;
  static constexpr double shortest_warm_up = 0.0005;
  static constexpr double shortest_sampling = 0.002;

  struct member_samples {
    std::vector<double> slowest;
    std::vector<int> slowest_rank;
    std::vector<double> own;
  };

  std::size_t furnish(std::size_t calls, buffer_use buffers) {
    return trial_.furnish({.buffers = buffers,
                           .calls = calls,
                           .validate = o_->checks != 0,
                           .salt = static_cast<std::uint32_t>(mix(seed_, calls))});
  }

  /// Follows from the size alone unless calls are slow, so that it does not change from run to run.
  std::size_t pipeline_depth() {
    std::size_t depth = SIZE_MAX;
    for (const member& m : set_->members) {
      const memory_traits& memory = *m.runs->transport.memory;
      depth = std::min(depth, std::clamp(memory.sample_bytes / std::max<std::size_t>(set_->bytes(), 1),
                                         memory.fewest_calls, memory.most_calls));
    }
    furnish(1, buffer_use::fresh);
    // The first call may have to connect, and any may be interrupted.
    double round = longest_sample;
    for (int probe = 0; probe < 3 && round * static_cast<double>(depth) > longest_sample; ++probe) {
      const std::vector<ranked_value> times = block(1);
      round = std::min(round, std::max_element(times.begin(), times.end(), [](auto a, auto b) {
                                return a.value < b.value;
                              })->value);
    }
    return round * static_cast<double>(depth) > longest_sample
               ? std::bit_floor(static_cast<std::size_t>(longest_sample / round))
               : depth;
  }

  /// Runs `rounds` rounds and returns the slowest rank's seconds for each sample, member by member.
  std::vector<ranked_value> block(std::size_t rounds) {
    const std::size_t members = set_->members.size();
    const bool compares = trial_.live_members() > 1;
    std::vector<ranked_value> times(members * rounds, {0, stage_->control.world().rank()});
    const clock::time_point start = clock::now();
    trial_.renew_inputs();
    for (std::size_t round = 0; round < rounds; ++round) {
      for (const std::size_t m : order_.next()) {
        if (!trial_.live(m)) continue;
        // An untimed turn first, so that a sample finds the caches as its own member leaves them.
        if (compares || (round == 0 && set_->buffers == buffer_use::reused)) trial_.turn(m);
        times[m * rounds + round].value = trial_.turn(m);
      }
    }
    trial_.settle_faults();
    own_ = times;
    everyone_->keep_largest(times);
    seconds_per_round_ = seconds_since(start) / static_cast<double>(rounds);
    return times;
  }

  /// Runs blocks for as long as rank 0's `next` returns a number of rounds.
  void run_blocks(const std::function<std::size_t(std::size_t done, double elapsed)>& next, bool keep) {
    const clock::time_point start = clock::now();
    for (std::size_t done = 0; trial_.live_members() != 0;) {
      const std::size_t rounds =
          everyone_->broadcast(everyone_->leads() ? next(done, seconds_since(start)) : 0);
      if (rounds == 0) return;
      const std::vector<ranked_value> times = block(rounds);
      if (keep) record(times, rounds);
      done += rounds;
    }
  }

  void warm_up() {
    const std::size_t further_checks = std::max<std::size_t>(o_->checks, 1) - 1;
    // The second call is still slow: allocators and page pinning adapt to the first.
    const std::size_t fewest = divide_up(o_->warmup_calls.value_or(2), calls_) + further_checks;
    const double shortest =
        std::max(o_->warmup_calls ? 0 : shortest_warm_up, o_->benchmark.min_warmup_seconds);
    run_blocks(
        [&](std::size_t done, double elapsed) {
          return std::min(done < fewest        ? fewest - done
                          : elapsed < shortest ? std::max<std::size_t>(done / 2, 1)
                                               : 0,
                          stats::most_rounds_per_block);
        },
        false);
  }

  void sample() {
    const std::size_t members = trial_.live_members();
    const stats::stopping_rule rule{
        .fixed_rounds = history_->rounds != 0 ? history_->rounds : o_->samples,
        .fewest_rounds = members > 1 ? stats::fewest_rounds_for_verdict(members - 1) : stats::fewest_samples,
        .shortest = std::max(std::min(shortest_sampling, o_->budget.value_or(1)), o_->benchmark.min_seconds),
        .budget = o_->budget.value_or(members > 1 ? 0.25 : 0.05) * static_cast<double>(members),
        .answer_budget = o_->budget.value_or(members > 1 ? 3 : 0.5) * static_cast<double>(members)};
    if (seconds_per_round_ == 0) seconds_per_round_ = rule.shortest + 1;
    run_blocks(
        [&](std::size_t done, double elapsed) {
          history_->rounds = done;
          const bool asks = done != 0 && rule.fixed_rounds == 0;
          const stats::shortfall lacking =
              asks ? stats::shortfall_of(estimates(), o_->precision) : stats::shortfall::precision;
          return stats::next_block(rule, {.rounds = done,
                                          .elapsed = elapsed,
                                          .seconds_per_round = seconds_per_round_,
                                          .lacking = lacking});
        },
        true);
  }

  void record(const std::vector<ranked_value>& times, std::size_t rounds) {
    const double per_call =
        1 / static_cast<double>(calls_ * static_cast<std::size_t>(set_->collective->legs));
    for (std::size_t i = 0; i < times.size(); ++i) {
      member_samples& samples = samples_[i / rounds];
      if (!o_->samples_path.empty()) samples.own.push_back(own_[i].value * per_call);
      if (!everyone_->leads()) continue;
      samples.slowest.push_back(stats::spread_over_tick(times[i].value, clock_tick(), random_) * per_call);
      samples.slowest_rank.push_back(times[i].rank);
    }
  }

  /// Of the live members, of which the first is the baseline.
  [[nodiscard]] std::vector<stats::estimate> estimates() const {
    std::vector<std::vector<double>> series;
    for (std::size_t m = 0; m < samples_.size(); ++m) {
      if (trial_.live(m)) series.push_back(samples_[m].slowest);
    }
    return stats::estimate_all(series, o_->precision);
  }

  std::vector<result> results() {
    const std::vector<stats::estimate> found =
        everyone_->leads() ? estimates() : std::vector<stats::estimate>{};
    std::vector<result> all;
    std::string baseline;
    for (std::size_t m = 0, live = 0; m < samples_.size(); ++m) {
      result& r = all.emplace_back(
          result{.ended = history_->standings[m].ended, .reason = history_->standings[m].reason});
      if (!trial_.live(m)) continue;
      if (!o_->samples_path.empty()) r.by_rank = by_world_rank(everyone_->gather<double>(samples_[m].own));
      if (!everyone_->leads()) continue;
      if (baseline.empty() && set_->members.size() > 1) baseline = set_->members[m].full_name();
      r.estimate = found[live++];
      r.calls = r.estimate.time.samples * calls_;
      r.bytes = set_->bytes();
      r.ranks = set_->call.ranks;
      r.groups = everyone_->size() / r.ranks;
      r.bus_factor = set_->collective->bus_factor(r.ranks);
      r.baseline = baseline;
      if (everyone_->size() > 1) r.slowest_rank = stats::consistently_slowest(samples_[m].slowest_rank);
    }
    return all;
  }

  /// Ranks that the topology leaves out get an empty list.
  [[nodiscard]] std::vector<std::vector<double>> by_world_rank(
      std::vector<std::vector<double>> of_team) const {
    std::vector<std::vector<double>> all;
    const machine& job = stage_->control.job();
    for (std::vector<double>& samples : of_team) {
      while (set_->topology.place(job, static_cast<int>(all.size())).group < 0) all.emplace_back();
      all.push_back(std::move(samples));
    }
    return all;
  }

  stage* stage_;
  const options* o_;
  const communicator* everyone_;
  const comparison_set* set_;
  set_history* history_;
  std::uint64_t seed_;
  trial trial_;
  stats::turn_order order_;
  std::mt19937_64 random_;
  std::vector<member_samples> samples_;
  std::vector<ranked_value> own_;  ///< This rank's times in the last block.
  std::size_t calls_ = 1;
  double seconds_per_round_ = 0;
};

}  // namespace collbench::detail
