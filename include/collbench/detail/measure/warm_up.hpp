// All calls before the first kept sample: each contender's audit, the choice of a sample's length, and the
// warm-up.
#pragma once

#include <bit>
#include <collbench/detail/measure/audit.hpp>
#include <collbench/detail/measure/block_runner.hpp>

namespace collbench::detail::measure {

/// For one repetition. Every function but the accessors is collective over the participants.
class warm_up {
 public:
  warm_up(const plan::method_options& method, prepared_comparison& prepared, block_runner& blocks)
      : method_(&method),
        prepared_(&prepared),
        blocks_(&blocks),
        compared_(&prepared.compared()),
        chosen_(compared_->contenders.size()) {}

  /// What the library said that it chose for contender `m`, on rank 0.
  [[nodiscard]] const std::string& chosen(std::size_t m) const { return chosen_[m]; }

  /// What the latest round took, or else what the audits suggest; 0 if nothing has run.
  [[nodiscard]] double seconds_per_round() const {
    return blocks_->rounds_run() != 0 ? blocks_->seconds_per_round() : audited_round_;
  }

  /// The calls in a sample. It follows from the size alone unless calls are slow, so that it does not change
  /// from run to run.
  std::size_t pipeline_depth() {
    std::size_t depth = SIZE_MAX;
    for (const plan::planned_contender& m : compared_->contenders) {
      const memory_traits& memory = *m.runs->transport.memory;
      depth = std::min(depth, std::clamp(memory.sample_bytes / std::max<std::size_t>(compared_->bytes(), 1),
                                         memory.fewest_calls, memory.most_calls));
    }
    const std::size_t together =
        prepared_->allocate_buffers(blocks_->request_for(1, validate::buffer_use::fresh));
    const std::size_t probing = together * compared_->replays();
    // Any call may be interrupted, so there is more than one. They all count as warm-up.
    const std::optional<double> audited = first_calls();
    double round = std::min(longest_sample, audited.value_or(HUGE_VAL) / static_cast<double>(together));
    while (turns_taken() < 3 && round * static_cast<double>(depth) > longest_sample &&
           audited.value_or(0) <= 2 * longest_sample) {
      const std::vector<system::ranked_value> times = blocks_->block(1).slowest;
      const double slowest = std::max_element(times.begin(), times.end(), [](auto a, auto b) {
                               return a.value < b.value;
                             })->value;
      round = std::min(round, slowest / static_cast<double>(probing));
      if (turns_taken() > 1 && slowest > 2 * longest_sample) break;
    }
    return round * static_cast<double>(depth) > longest_sample
               ? std::bit_floor(static_cast<std::size_t>(longest_sample / round))
               : depth;
  }

  /// Each contender's first calls, which count as warm-up: one that may have to connect, and then its audit.
  /// Returns the seconds of the slowest contender's call, if it has learnt them.
  std::optional<double> first_calls() {
    asked_ = true;
    double slowest = 0;
    bool all_called = true;
    for (const std::size_t m : prepared_->live_contenders()) {
      audit checks(*prepared_, m);
      if (blocks_->validates()) checks.without_graph();
      if (!prepared_->live(m)) continue;
      const bool called = ask_choices(m);
      all_called = all_called && called;
      if (!blocks_->validates()) continue;
      if (!called) prepared_->turn(m);
      prepared_->settle_faults();
      if (prepared_->live(m)) slowest = std::max(slowest, audit_completion(checks));
      if (prepared_->live(m) && checks.reaches_peers()) audit_ownership(checks);
      prepared_->settle_faults();
    }
    first_turns_ = blocks_->validates() ? 2 : all_called ? 1 : 0;
    return blocks_->validates() ? std::optional(slowest) : std::nullopt;
  }

  /// Warms up with samples of `calls` calls, on the buffers that will be timed.
  void run(std::size_t calls) {
    const std::size_t further_checks = std::max<std::size_t>(method_->checks, 1) - 1;
    if (!asked_) {
      for (const std::size_t m : prepared_->live_contenders()) ask_choices(m);
    }
    // The second call is still slow: allocators and page pinning adapt to the first. A deeper pipeline has
    // buffers that the probing has not touched.
    const std::size_t rounds = divide_up(method_->warmup_calls.value_or(2), calls);
    const std::size_t fewest = rounds - std::min(rounds, calls == 1 ? turns_taken() : 0) + further_checks;
    const double shortest = std::max(
        method_->warmup_calls || seconds_per_round() > (calls == 1 ? shortest_warm_up : longest_sample / 2)
            ? 0
            : shortest_warm_up,
        method_->min_warmup_seconds);
    blocks_->run_blocks([&](std::size_t done, double elapsed) {
      return std::min(done < fewest        ? fewest - done
                      : elapsed < shortest ? std::max<std::size_t>(done / 2, 1)
                                           : 0,
                      stats::most_rounds_per_block);
    });
  }

 private:
  /// A pipelined sample is kept below this, so that slow calls do not use the budget up in one.
  static constexpr double longest_sample = 0.01;
  static constexpr double shortest_warm_up = simulated ? 0 : 0.0005;

  /// By every contender, as far as they count as warm-up.
  [[nodiscard]] std::size_t turns_taken() const { return first_turns_ + blocks_->rounds_run(); }

  /// Tries as many patterns as are cheap. A slow call lasts long enough to show its fault under any one.
  double audit_completion(audit& checks) {
    const std::size_t most =
        simulated ? 1 : std::max<std::size_t>(checks.patterns(), compared_->call.ranks > 1 ? 6 : 2);
    const clock::time_point start = clock::now();
    double quickest = HUGE_VAL;
    std::size_t turns = 0;
    do {
      quickest = std::min(quickest, prepared_->ranks().everyone->largest(checks.completion(turns++)).value);
    } while (turns < most &&
             blocks_->all_go_on(seconds_since(start) < 0.0005 * static_cast<double>(checks.patterns())));
    audited_round_ +=
        seconds_since(start) / static_cast<double>(turns) * (compared_->contenders.size() > 1 ? 2 : 1);
    return quickest;
  }

  /// Every pattern once. Whether a pause falls in the right place is chance, so quick calls get more turns.
  void audit_ownership(audit& checks) {
    const clock::time_point start = clock::now();
    std::size_t turns = 0;
    do {
      checks.ownership(turns++);
    } while (turns < checks.patterns() ||
             (turns < 6 * checks.patterns() && blocks_->all_go_on(seconds_since(start) < 0.02)));
  }

  /// Returns whether that took a turn.
  bool ask_choices(std::size_t m) {
    const bool tells = compared_->contenders[m].runs->transport.tells_choices;
    if (tells) chosen_[m] = join(prepared_->ask_choices(m));
    return tells;
  }

  const plan::method_options* method_;
  prepared_comparison* prepared_;
  block_runner* blocks_;
  const plan::comparison* compared_;
  std::vector<std::string> chosen_;
  std::size_t first_turns_ = 0;
  double audited_round_ = 0;
  bool asked_ = false;
};

}  // namespace collbench::detail::measure
