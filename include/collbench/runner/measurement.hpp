// One repetition of a comparison set. All ranks of the team run this; rank 0 alone decides how long.
#pragma once

#include <bit>
#include <collbench/core/hash.hpp>
#include <collbench/runner/ceiling_finder.hpp>
#include <collbench/runner/overlap.hpp>
#include <collbench/runner/roll_call.hpp>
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
  measurement(stage& on, team& ranks, const comparison_set& set, const std::vector<membership>& members,
              set_history& history)
      : stage_(&on),
        o_(&on.o),
        everyone_(ranks.everyone.get()),
        team_(&ranks),
        set_(&set),
        members_(&members),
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
    if (history_->calls == 0) history_->calls = makes_many_calls(set_->mode) ? pipeline_depth() : 1;
    for (std::size_t m = 0; m < samples_.size() && trial_.live_members() != 0; ++m)
      samples_[m].bound = ceiling_finder(*stage_, *team_, *set_).find(set_->members[m].runs->transport);
    calls_ = furnish(history_->calls, set_->buffers) * set_->launches();
    warm_up();
    stage_->guard.warming_up(false);
    const core_state before = probe_cores();
    sample();
    const core_state after = probe_cores();
    cores_ = {std::sqrt(before.latency * after.latency), std::sqrt(before.step * after.step)};
    if (set_->mode == timing::overlap) measure_overlap();
    return results();
  }

 private:
  /// A pipelined sample is kept below this, so that slow calls do not use the budget up in one.
  static constexpr double longest_sample = 0.01;
  static constexpr double shortest_warm_up = 0.0005;
  static constexpr double shortest_sampling = 0.002;

  struct member_samples {
    std::vector<double> times;  ///< Summed up over the ranks.
    std::vector<int> slowest_rank;
    std::vector<double> own;
    std::vector<double> of_group;
    ceiling bound;
    std::vector<std::string> chosen;
    std::optional<overlap_figures> overlap;
  };

  [[nodiscard]] core_state probe_cores() const {
    if (team_->spans_hosts || set_->members[0].runs->transport.gpu_address != nullptr) return {};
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
      const std::vector<ranked_value> times = block(1);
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

  void ask_choices() {
    if (std::exchange(asked_, true)) return;
    bool all = true;
    for (std::size_t m = 0; m < samples_.size(); ++m) {
      if (!trial_.live(m)) continue;
      const bool tells = set_->members[m].runs->transport.tells_choices;
      if (tells) samples_[m].chosen = trial_.ask_choices(m);
      all = all && tells;
    }
    if (all) ++turns_taken_;
  }

  void measure_overlap() {
    for (std::size_t m = 0; m < samples_.size(); ++m) {
      if (!trial_.live(m)) continue;
      const std::vector<double>& times = samples_[m].times;
      const double call_time = everyone_->broadcast(everyone_->leads() ? stats::summarise(times).median : 0);
      const std::size_t rounds = everyone_->broadcast(std::clamp<std::size_t>(times.size(), 12, 200));
      samples_[m].overlap =
          overlap_meter(trial_, *everyone_, m, set_->how.polls)
              .measure(
                  call_time * static_cast<double>(calls_ * static_cast<std::size_t>(set_->collective->legs)),
                  rounds);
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

  [[nodiscard]] bool has_groups() const {
    return everyone_->size() > set_->call.ranks || !set_->topology.tournament.empty();
  }

  /// Each sample's time by -a, on rank 0.
  [[nodiscard]] std::vector<double> summed_up(const std::vector<ranked_value>& slowest) const {
    const over_ranks summary = set_->how.summary;
    std::vector<ranked_value> chosen = summary == over_ranks::max ? slowest : own_;
    if (summary == over_ranks::min) {
      for (ranked_value& time : chosen) time.value = -time.value;
      everyone_->keep_largest(chosen);
    }
    const double shared_by = summary == over_ranks::mean ? everyone_->size() : 1;
    std::vector<double> times;
    times.reserve(chosen.size());
    for (const ranked_value& time : chosen) times.push_back(std::abs(time.value) / shared_by);
    if (summary == over_ranks::mean) everyone_->add_up(times);
    return times;
  }

  void record(const std::vector<ranked_value>& slowest, std::size_t rounds) {
    const std::vector<double> times = summed_up(slowest);
    const double per_call =
        1 / static_cast<double>(calls_ * static_cast<std::size_t>(set_->collective->legs));
    std::vector<ranked_value> of_group = own_;
    if (has_groups()) team_->group->keep_largest(of_group);
    for (std::size_t i = 0; i < times.size(); ++i) {
      member_samples& samples = samples_[i / rounds];
      if (has_groups() && team_->group->leads()) samples.of_group.push_back(of_group[i].value * per_call);
      if (!o_->samples_path.empty()) samples.own.push_back(own_[i].value * per_call);
      if (!everyone_->leads()) continue;
      samples.times.push_back(stats::spread_over_tick(times[i], clock_tick(), random_) * per_call);
      samples.slowest_rank.push_back(slowest[i].rank);
    }
  }

  /// Of the live members, of which the first is the baseline.
  [[nodiscard]] std::vector<stats::estimate> estimates() const {
    std::vector<std::vector<double>> series;
    for (std::size_t m = 0; m < samples_.size(); ++m) {
      if (trial_.live(m)) series.push_back(samples_[m].times);
    }
    return stats::estimate_all(series, o_->precision);
  }

  std::vector<result> results() {
    const std::vector<stats::estimate> found =
        everyone_->leads() ? estimates() : std::vector<stats::estimate>{};
    const roll_call ranks(*everyone_, *members_);
    const result bound = set_->binding.is_inherit() ? result{} : read_binding_back(ranks);
    std::vector<result> all;
    std::string baseline;
    for (std::size_t m = 0, live = 0; m < samples_.size(); ++m) {
      result& r = all.emplace_back(
          result{.ended = history_->standings[m].ended, .reason = history_->standings[m].reason});
      if (!trial_.live(m)) continue;
      if (!o_->samples_path.empty())
        r.by_rank = ranks.by_world_rank(everyone_->gather<double>(samples_[m].own));
      if (has_groups()) r.by_group = ranks.by_group(samples_[m].of_group);
      if (!everyone_->leads()) continue;
      if (baseline.empty() && set_->members.size() > 1) baseline = set_->members[m].full_name();
      r.estimate = found[live++];
      r.calls = r.estimate.time.samples * calls_;
      r.bytes = set_->bytes();
      r.ranks = set_->call.ranks;
      r.groups = everyone_->size() / r.ranks;
      r.bus_factor = set_->collective->bus_factor(r.ranks);
      r.baseline = baseline;
      r.chosen = join(samples_[m].chosen);
      r.overlap = samples_[m].overlap;
      r.bound = samples_[m].bound;
      r.cores = cores_;
      r.cpus = bound.cpus;
      r.memory_nodes = bound.memory_nodes;
      if (everyone_->size() > 1) r.slowest_rank = stats::consistently_slowest(samples_[m].slowest_rank);
    }
    return all;
  }

  [[nodiscard]] result read_binding_back(const roll_call& ranks) const {
    const std::span<const std::byte> buffers = trial_.host_buffers();
    result found{.cpus = ranks.by_world_rank(everyone_->gather_text(number_ranges(current_cpus())))};
    if (!buffers.empty())
      found.memory_nodes = ranks.by_world_rank(
          everyone_->gather_text(number_ranges(stage_->places.verify_pages(set_->binding, buffers))));
    return found;
  }

  stage* stage_;
  const options* o_;
  const communicator* everyone_;
  team* team_;
  const comparison_set* set_;
  const std::vector<membership>* members_;
  set_history* history_;
  std::uint64_t seed_;
  trial trial_;
  stats::turn_order order_;
  std::mt19937_64 random_;
  std::vector<member_samples> samples_;
  std::vector<ranked_value> own_;  ///< This rank's times in the last block.
  std::size_t calls_ = 1;
  std::size_t turns_taken_ = 0;  ///< By every member, before the warm-up proper.
  bool asked_ = false;
  double seconds_per_round_ = 0;
  core_state cores_;
};

}  // namespace collbench::detail
