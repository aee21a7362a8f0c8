// One repetition of a comparison. All participants run this; rank 0 alone decides how long.
#pragma once

#include <collbench/detail/measure/ceiling_finder.hpp>
#include <collbench/detail/measure/gpu_state.hpp>
#include <collbench/detail/measure/overlap.hpp>
#include <collbench/detail/measure/result_builder.hpp>
#include <collbench/detail/measure/timeline.hpp>
#include <collbench/detail/measure/warm_up.hpp>
#include <collbench/detail/stats/run_budget.hpp>
#include <collbench/detail/util/hash.hpp>

namespace collbench::detail::measure {

/// What a comparison's first repetition settles for the later ones.
struct comparison_history {
  std::vector<contender_status> statuses;
  std::size_t calls = 0;
  std::vector<std::size_t> rounds;  ///< By contender, on rank 0.
  int repetitions = 0;
};

/// For a comparison that has so many `live` contenders.
inline stats::stopping_rule stopping_rule_for(const plan::method_options& method,
                                              const plan::comparison& compared, std::size_t live) {
  constexpr double shortest_sampling = simulated ? 0 : 0.002;
  const auto contenders = static_cast<double>(std::max<std::size_t>(live, 1));
  const double own_minimum = compared.calling.settings.min_seconds;
  return {
      .fixed_rounds = method.samples,
      .fewest_rounds = stats::fewest_rounds(live),
      .shortest = std::max(std::min(shortest_sampling, method.budget.value_or(1)),
                           own_minimum > 0 ? own_minimum : method.min_seconds),
      .budget = method.budget.value_or(method.total_time ? 0 : std::min(0.05, 0.25 / contenders)),
      .answer_budget = method.budget.value_or(method.total_time.value_or(live > 1 ? 3 : 0.5)),
      .watch_budget = live > 1 ? std::min(5 * shortest_sampling, method.budget.value_or(1)) * contenders : 0};
}

class sampler {
 public:
  sampler(job& on, participants& ranks, const plan::comparison& compared,
          const std::vector<membership>& members, comparison_history& history)
      : job_(&on),
        method_(&on.method()),
        everyone_(ranks.everyone.get()),
        participants_(&ranks),
        compared_(&compared),
        members_(&members),
        history_(&history),
        seed_(mix(mix_text(on.method().seed, compared.contenders.front().name),
                  static_cast<std::uint64_t>(history.repetitions))),
        prepared_(on, ranks, compared, history.statuses),
        blocks_(on, prepared_, seed_),
        store_(on.method(), ranks, compared, seed_),
        seen_{.contenders = std::vector<observations::of_contender>(compared.contenders.size())} {}

  /// After run(), on rank 0.
  [[nodiscard]] double spare_taken() const { return spare_taken_; }
  [[nodiscard]] double seconds_per_turn() const { return blocks_.seconds_per_turn(); }

  /// One result for each contender, on rank 0, whose `spare` counts.
  std::vector<model::result> run(const stats::spare_time& spare = {}) {
    job_->guard().warming_up(true);
    warm_up first(*method_, prepared_, blocks_);
    if (history_->calls == 0)
      history_->calls = registry::traits_of(compared_->mode).many_calls ? first.pipeline_depth() : 1;
    for (const std::size_t m : prepared_.live_contenders())
      seen_.contenders[m].bound =
          ceiling_finder(*job_, *participants_, *compared_).find(compared_->contenders[m].runs->transport);
    calls_ = prepared_.allocate_buffers(blocks_.request_for(history_->calls, compared_->buffers)) *
             compared_->replays();
    if (!registry::traits_of(compared_->mode).many_calls) first.first_calls();
    device_turns* const device = blocks_.on_device();
    if (device != nullptr) device->audit(blocks_.validates());
    gpu_state_watch gpus(*job_, *compared_);
    first.run(calls_);
    job_->guard().warming_up(false);
    for (const std::size_t m : prepared_.live_contenders()) prepared_.driver_of(m).stop_watching_steps();
    const model::core_state before = probe_cores();
    const clock::time_point start = clock::now();
    sample(first, spare);
    const double sampled_for = seconds_since(start);
    seen_.gpu = gpus.finish(*everyone_);
    for (std::size_t m = 0; device != nullptr && m < seen_.contenders.size(); ++m)
      seen_.contenders[m].queuing = device->queuing(m);
    const model::core_state after = probe_cores();
    if (registry::traits_of(compared_->mode).computes) measure_overlap();
    check_repeated_calls(sampled_for);
    if (method_->records_timeline && history_->repetitions == 0) record_timelines();
    seen_.calls = calls_;
    seen_.cores = {std::sqrt(before.latency * after.latency), std::sqrt(before.step * after.step)};
    if (blocks_.starts_by_clock()) seen_.late_starts = blocks_.late_rounds();
    for (std::size_t m = 0; m < seen_.contenders.size(); ++m) seen_.contenders[m].chosen = first.chosen(m);
    return result_builder(*job_, prepared_, *members_).build(store_, seen_);
  }

 private:
  [[nodiscard]] model::core_state probe_cores() const {
    if (simulated || participants_->spans_hosts || compared_->contenders[0].runs->transport.memory->on_gpu())
      return {};
    return {participants_->cores->latency(), participants_->cores->step()};
  }

  /// Where the calls of a sample shared buffers, only the last on each was checked. So the call is repeated
  /// here, and checked each time: twice, or for longer if a rare fault could have been hiding.
  void check_repeated_calls(double sampled_for) {
    const std::vector<std::size_t> live = prepared_.live_contenders();
    if (!blocks_.validates() || !compared_->collective->carries_data) return;
    std::size_t slots = calls_;
    for (const std::size_t m : live) slots = std::min(slots, prepared_.buffers().of(m).slots());
    if (slots == calls_) return;
    const std::size_t most = blocks_.rounds_run() * (calls_ - slots) < 50 ? 2 : 128;
    const double budget = std::max(0.004, sampled_for / 4 / static_cast<double>(live.size()));
    prepared_.allocate_buffers(
        audit::for_repetitions(blocks_.request_for(1, validate::buffer_use::reused), *compared_));
    for (const std::size_t m : prepared_.live_contenders()) {
      audit checks(prepared_, m);
      const clock::time_point start = clock::now();
      std::size_t turns = 0;
      do {
        checks.repetition(turns++);
        checks.repetition(turns++);
      } while (turns < most && blocks_.all_go_on(seconds_since(start) < budget));
      prepared_.settle_faults();
    }
  }

  void record_timelines() {
    prepared_.allocate_buffers(blocks_.request_for(1, compared_->buffers));
    for (const std::size_t m : prepared_.live_contenders())
      seen_.contenders[m].timeline = record_timeline(*job_, prepared_, m);
  }

  void measure_overlap() {
    for (const std::size_t m : prepared_.live_contenders()) {
      const std::vector<double>& times = store_.of(m).times;
      const double call_time = everyone_->broadcast(everyone_->leads() ? stats::summarise(times).median : 0);
      const std::size_t rounds = everyone_->broadcast(std::clamp<std::size_t>(times.size(), 12, 200));
      const auto timed_parts =
          static_cast<double>(calls_ * static_cast<std::size_t>(compared_->collective->legs));
      seen_.contenders[m].overlap = overlap_meter(prepared_, *everyone_, m, compared_->calling.polls)
                                        .measure(call_time, timed_parts, rounds);
    }
    prepared_.settle_faults();
  }

  void sample(const warm_up& first, const stats::spare_time& spare) {
    const stats::stopping_rule rule =
        stopping_rule_for(*method_, *compared_, prepared_.live_contenders().size());
    // If nothing has run yet, the first block is as short as it can be.
    const double first_round = first.seconds_per_round() > 0 ? first.seconds_per_round() : rule.shortest + 1;
    history_->rounds.resize(compared_->contenders.size());
    stats::pacer pace(rule, method_->precision, history_->rounds, spare);
    store_.expect_calls(calls_);
    blocks_.run_blocks(
        [&](std::size_t done, double elapsed) {
          const double round = blocks_.rounds_run() != 0 ? blocks_.seconds_per_round() : first_round;
          const std::size_t rounds = pace.next({done, elapsed, round}, prepared_.live_contenders(), [this] {
            return store_.estimates(prepared_.live_contenders());
          });
          blocks_.rest(pace.resting());
          return rounds;
        },
        &store_);
    spare_taken_ = pace.spare_taken();
  }

  job* job_;
  const plan::method_options* method_;
  const system::communicator* everyone_;
  participants* participants_;
  const plan::comparison* compared_;
  const std::vector<membership>* members_;
  comparison_history* history_;
  std::uint64_t seed_;
  prepared_comparison prepared_;
  block_runner blocks_;
  sample_store store_;
  observations seen_;
  std::size_t calls_ = 1;
  double spare_taken_ = 0;
};

}  // namespace collbench::detail::measure
