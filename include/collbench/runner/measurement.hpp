// One repetition of a comparison set. All ranks of the team run this; rank 0 alone decides how long.
#pragma once

#include <bit>
#include <collbench/core/hash.hpp>
#include <collbench/runner/ceiling_finder.hpp>
#include <collbench/runner/logbook.hpp>
#include <collbench/runner/overlap.hpp>
#include <collbench/stats/pacing.hpp>
#include <collbench/stats/turns.hpp>

namespace collbench::detail {

/// What a set's first repetition settles for the later ones.
struct set_history {
  std::vector<standing> standings;
  std::size_t calls = 0;
  std::vector<std::size_t> rounds;  ///< By member, on rank 0.
  int repetitions = 0;
};

class measurement {
 public:
  measurement(stage& on, team& ranks, const comparison_set& set, const std::vector<membership>& members,
              set_history& history)
      : stage_(&on),
        o_(&on.o),
        everyone_(ranks.everyone.get()),
        team_(&ranks),
        set_(&set),
        history_(&history),
        seed_(mix(mix_text(on.o.seed, set.members.front().name),
                  static_cast<std::uint64_t>(history.repetitions))),
        trial_(on, ranks, set, history.standings),
        order_(set.members.size(), seed_),
        log_(on, ranks, set, members, trial_, seed_),
        results_(set.members.size()) {}

  /// One result for each member, on rank 0.
  std::vector<result> run() {
    stage_->guard.warming_up(true);
    if (history_->calls == 0) history_->calls = makes_many_calls(set_->mode) ? pipeline_depth() : 1;
    for (const std::size_t m : trial_.live_members())
      results_[m].bound = ceiling_finder(*stage_, *team_, *set_).find(set_->members[m].runs->transport);
    calls_ = furnish(history_->calls, set_->buffers) * set_->launches();
    warm_up();
    stage_->guard.warming_up(false);
    const core_state before = probe_cores();
    sample();
    const core_state after = probe_cores();
    if (set_->mode == timing::overlap) measure_overlap();
    for (std::size_t m = 0; m < results_.size(); ++m) {
      result& r = results_[m];
      const standing& now = history_->standings[m];
      if (!trial_.live(m)) {
        r = {.ended = now.ended, .reason = now.reason};
        continue;
      }
      r.cores = {std::sqrt(before.latency * after.latency), std::sqrt(before.step * after.step)};
      if (starts_by_clock()) r.late_starts = judge_.late_rounds();
    }
    log_.complete(results_, calls_);
    return std::move(results_);
  }

 private:
  /// A pipelined sample is kept below this, so that slow calls do not use the budget up in one.
  static constexpr double longest_sample = 0.01;
  static constexpr double shortest_warm_up = simulated ? 0 : 0.0005;
  static constexpr double shortest_sampling = simulated ? 0 : 0.002;

  [[nodiscard]] core_state probe_cores() const {
    if (simulated || team_->spans_hosts || set_->members[0].runs->transport.gpu_address != nullptr) return {};
    return {team_->cores->latency(), team_->cores->step()};
  }

  std::size_t furnish(std::size_t calls, buffer_use buffers) {
    return trial_.furnish({.buffers = buffers,
                           .calls = calls,
                           .validate = o_->checks != 0,
                           .shift = set_->how.shift,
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
    const std::size_t probing = furnish(1, buffer_use::fresh) * set_->launches();
    // The first call may have to connect, and any may be interrupted. They all count as warm-up.
    ask_choices();
    double round = longest_sample;
    while (turns_taken_ < 3 && round * static_cast<double>(depth) > longest_sample) {
      const std::vector<ranked_value> times = block(1).slowest;
      const double slowest = std::max_element(times.begin(), times.end(), [](auto a, auto b) {
                               return a.value < b.value;
                             })->value;
      round = std::min(round, slowest / static_cast<double>(probing));
      if (++turns_taken_ > 1 && slowest > 2 * longest_sample) break;
    }
    return round * static_cast<double>(depth) > longest_sample
               ? std::bit_floor(static_cast<std::size_t>(longest_sample / round))
               : depth;
  }

  /// Ranks that share CPUs cannot all start at one instant.
  [[nodiscard]] bool starts_by_clock() const {
    return set_->mode == timing::latency && !set_->how.starts_at_barrier &&
           (set_->how.arrival.skewed() || !shares_cpus());
  }
  [[nodiscard]] bool shares_cpus() const { return stage_->places.of(set_->binding).oversubscribed; }

  lap timed_turn(std::size_t m) {
    if (!starts_by_clock()) return {0, trial_.turn(m)};
    const communicator& group = *team_->group;
    return trial_.turn_by_the_clock(
        m, duration_of(set_->how.arrival.delay(group.rank(), group.size(), mix(seed_, rounds_run_))),
        shares_cpus());
  }

  /// Of those that are `kept`, rounds in which a rank started late are left out.
  block_times block(std::size_t rounds, bool kept = false) {
    const bool compares = trial_.live_members().size() > 1;
    std::vector<lap> laps(set_->members.size() * rounds);
    const clock::time_point start = clock::now();
    trial_.renew_inputs();
    for (std::size_t round = 0; round < rounds; ++round, ++rounds_run_) {
      for (const std::size_t m : order_.next()) {
        if (!trial_.live(m) || resting_[m] != 0) continue;
        // An untimed turn first, so that a sample finds the caches as its own member leaves them.
        if (compares || (round == 0 && set_->buffers == buffer_use::reused)) trial_.turn(m);
        laps[m * rounds + round] = timed_turn(m);
      }
    }
    trial_.settle_faults();
    if (set_->how.arrival.skewed()) count_from_last_start(*team_->group, laps);
    block_times times =
        judge_.judge(*everyone_, stage_->control.world().rank(), laps, rounds, kept && starts_by_clock());
    seconds_per_round_ = seconds_since(start) / static_cast<double>(rounds);
    return times;
  }

  /// Runs blocks for as long as rank 0's `next` returns a number of rounds.
  void run_blocks(const std::function<std::size_t(std::size_t done, double elapsed)>& next, bool keep) {
    const clock::time_point start = clock::now();
    for (std::size_t done = 0; !trial_.live_members().empty();) {
      const std::size_t rounds =
          everyone_->broadcast(everyone_->leads() ? next(done, seconds_since(start)) : 0);
      if (rounds == 0) return;
      if (resting_.size() > 1) everyone_->broadcast_bytes(std::as_writable_bytes(std::span(resting_)), 0);
      const block_times times = block(rounds, keep);
      if (keep) log_.record(times, calls_, resting_);
      done += times.rounds;
    }
  }

  void ask_choices() {
    if (std::exchange(asked_, true)) return;
    bool all = true;
    for (const std::size_t m : trial_.live_members()) {
      const bool tells = set_->members[m].runs->transport.tells_choices;
      if (tells) results_[m].chosen = join(trial_.ask_choices(m));
      all = all && tells;
    }
    if (all) ++turns_taken_;
  }

  void measure_overlap() {
    for (const std::size_t m : trial_.live_members()) {
      const std::vector<double>& times = log_.times(m);
      const double call_time = everyone_->broadcast(everyone_->leads() ? stats::summarise(times).median : 0);
      const std::size_t rounds = everyone_->broadcast(std::clamp<std::size_t>(times.size(), 12, 200));
      const auto timed_parts = static_cast<double>(calls_ * static_cast<std::size_t>(set_->collective->legs));
      results_[m].overlap =
          overlap_meter(trial_, *everyone_, m, set_->how.polls).measure(call_time, timed_parts, rounds);
    }
    trial_.settle_faults();
  }

  void warm_up() {
    const std::size_t further_checks = std::max<std::size_t>(o_->checks, 1) - 1;
    // The second call is still slow: allocators and page pinning adapt to the first.
    ask_choices();
    // A deeper pipeline has buffers that the probing has not touched.
    const std::size_t rounds = divide_up(o_->warmup_calls.value_or(2), calls_);
    const std::size_t fewest = rounds - std::min(rounds, calls_ == 1 ? turns_taken_ : 0) + further_checks;
    const double shortest =
        std::max(o_->warmup_calls || seconds_per_round_ > longest_sample / 2 ? 0 : shortest_warm_up,
                 o_->benchmark.min_warmup_seconds);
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
    const std::size_t members = trial_.live_members().size();
    const stats::stopping_rule rule{
        .fixed_rounds = o_->samples,
        .fewest_rounds = members > 1 ? stats::fewest_rounds_for_verdict(members - 1) : stats::fewest_samples,
        .shortest = std::max(std::min(shortest_sampling, o_->budget.value_or(1)), o_->benchmark.min_seconds),
        .budget = o_->budget.value_or(members > 1 ? 0.25 : 0.05),
        .answer_budget = o_->budget.value_or(members > 1 ? 3 : 0.5)};
    if (seconds_per_round_ == 0) seconds_per_round_ = rule.shortest + 1;
    history_->rounds.resize(results_.size());
    stats::pacer pace(rule, o_->precision, history_->rounds);
    run_blocks(
        [&](std::size_t done, double elapsed) {
          const std::size_t rounds = pace.next({done, elapsed, seconds_per_round_}, trial_.live_members(),
                                               [this] { return log_.estimates(); });
          resting_ = pace.resting();
          return rounds;
        },
        true);
  }

  stage* stage_;
  const options* o_;
  const communicator* everyone_;
  team* team_;
  const comparison_set* set_;
  set_history* history_;
  std::uint64_t seed_;
  trial trial_;
  stats::turn_order order_;
  logbook log_;
  std::vector<result> results_;
  /// Reading the clock a few times is as near as a rank can come to an instant.
  lap_judge judge_{std::max(250e-9, 8 * everyone_->largest(cost_of_reading_the_clock()).value)};
  std::vector<char> resting_ = std::vector<char>(set_->members.size());
  std::size_t rounds_run_ = 0;
  std::size_t calls_ = 1;
  std::size_t turns_taken_ = 0;  ///< By every member, before the warm-up proper.
  bool asked_ = false;
  double seconds_per_round_ = 0;
};

}  // namespace collbench::detail
