// Runs blocks of rounds, in each of which every live contender has one timed turn.
#pragma once

#include <collbench/detail/measure/device_turns.hpp>
#include <collbench/detail/measure/prepared_comparison.hpp>
#include <collbench/detail/measure/sample_store.hpp>
#include <collbench/detail/stats/turns.hpp>
#include <collbench/detail/util/hash.hpp>

namespace collbench::detail::measure {

/// For one repetition. Every function but the accessors is collective over the participants.
class block_runner {
 public:
  block_runner(job& on, prepared_comparison& prepared, std::uint64_t seed)
      : job_(&on),
        prepared_(&prepared),
        participants_(&prepared.ranks()),
        everyone_(participants_->everyone.get()),
        compared_(&prepared.compared()),
        seed_(seed),
        order_(compared_->contenders.size(), seed) {}

  [[nodiscard]] bool validates() const {
    return job_->method().checks != 0 && compared_->collective->checked;
  }

  [[nodiscard]] validate::workspace_request request_for(std::size_t calls,
                                                        validate::buffer_use buffers) const {
    return {.buffers = buffers,
            .calls = calls,
            .validate = validates(),
            .shift = compared_->calling.shift,
            .salt = static_cast<std::uint32_t>(mix(seed_, calls))};
  }

  /// Rank 0's answer, on every rank.
  [[nodiscard]] bool all_go_on(bool answer) const { return everyone_->broadcast(answer); }

  /// Ranks that share CPUs cannot all start at one instant.
  [[nodiscard]] bool starts_by_clock() const {
    return registry::traits_of(compared_->mode).common_start && !compared_->calling.starts_at_barrier &&
           (compared_->calling.arrival.skewed() || !shares_cpus());
  }

  /// Null on the host's clock.
  [[nodiscard]] device_turns* on_device() const { return device_.get(); }

  [[nodiscard]] std::size_t rounds_run() const { return rounds_run_; }
  /// In the latest block, untimed work included, like the next.
  [[nodiscard]] double seconds_per_round() const { return seconds_per_round_; }
  [[nodiscard]] double seconds_per_turn() const { return seconds_per_turn_; }
  [[nodiscard]] std::size_t late_rounds() const { return late_starts_.late_rounds(); }

  /// On rank 0: marks the contenders that sit the next blocks out.
  void rest(std::vector<char> resting) { resting_ = std::move(resting); }

  /// If the block is `kept`, it leaves out the rounds in which a rank started late.
  block_times block(std::size_t rounds, bool kept = false) {
    const bool compares = prepared_->live_contenders().size() > 1;
    std::vector<timestamps> stamped(compared_->contenders.size() * rounds);
    const clock::time_point start = clock::now();
    prepared_->renew_inputs();
    std::size_t previous = SIZE_MAX;
    std::size_t turns = 0;
    for (std::size_t round = 0; round < rounds; ++round, ++rounds_run_) {
      for (const std::size_t m : order_.next()) {
        if (!prepared_->live(m) || resting_[m] != 0) continue;
        std::size_t untimed = compares
                                  ? stats::untimed_turns(std::exchange(previous, m) == m, compared_->bytes(),
                                                         mix(mix(seed_, rounds_run_), m))
                                  : 0;
        if (untimed == 0 && round == 0 && compared_->buffers == validate::buffer_use::reused) untimed = 1;
        turns += untimed + 1;
        for (; untimed != 0; --untimed) prepared_->turn(m);
        stamped[m * rounds + round] = timed_turn(m);
        if (kept) prepared_->driver_of(m).note_sample(round);
      }
    }
    prepared_->settle_faults();
    if (compared_->calling.arrival.skewed()) count_from_last_start(*participants_->group, stamped);
    block_times times =
        late_starts_.filter(*everyone_, job_->world().rank(), stamped, rounds, kept && starts_by_clock());
    for (const std::size_t m : prepared_->live_contenders())
      prepared_->driver_of(m).keep_samples(times.discarded);
    const double took = seconds_since(start);
    seconds_per_round_ = took / static_cast<double>(rounds);
    seconds_per_turn_ = took / static_cast<double>(std::max<std::size_t>(turns, 1));
    return times;
  }

  /// Runs blocks for as long as rank 0's `next` returns a number of rounds. `next` gets the rounds done and
  /// the seconds spent. Without a `store`, the times are thrown away.
  template <std::invocable<std::size_t, double> Next>
  void run_blocks(Next next, sample_store* store = nullptr) {
    const clock::time_point start = clock::now();
    for (std::size_t done = 0; !prepared_->live_contenders().empty();) {
      const std::size_t rounds =
          everyone_->broadcast(everyone_->leads() ? next(done, seconds_since(start)) : 0);
      if (rounds == 0) return;
      if (resting_.size() > 1) everyone_->broadcast_bytes(std::as_writable_bytes(std::span(resting_)), 0);
      const block_times times = block(rounds, store != nullptr);
      if (store != nullptr) store->record(times, resting_);
      done += times.rounds;
    }
  }

 private:
  [[nodiscard]] bool shares_cpus() const { return job_->placing_of(compared_->binding).oversubscribed; }

  timestamps timed_turn(std::size_t m) {
    if (!device_ && !starts_by_clock()) return {0, prepared_->turn(m)};
    const int rank = participants_->group->rank();
    const double delay =
        idle_ ? 0 : compared_->calling.arrival.delay(rank, last_busy_rank_ + 1, mix(seed_, rounds_run_));
    if (device_) return device_->turn(m, duration_of(delay));
    return prepared_->turn_by_the_clock(m, duration_of(delay), shares_cpus());
  }

  job* job_;
  prepared_comparison* prepared_;
  const participants* participants_;
  const system::communicator* everyone_;
  const plan::comparison* compared_;
  std::uint64_t seed_;
  stats::turn_order order_;
  /// Reading the clock a few times is as near as a rank can come to an instant.
  late_start_filter late_starts_{std::max(250e-9, 8 * everyone_->largest(cost_of_reading_the_clock()).value)};
  bool idle_ = is_idle(*compared_, participants_->group->rank());
  int last_busy_rank_ =
      static_cast<int>(participants_->group->largest(idle_ ? 0 : participants_->group->rank()).value);
  std::unique_ptr<device_turns> device_ =
      compared_->calling.clock == plan::timed_by::device
          ? std::make_unique<device_turns>(*prepared_, shares_cpus(), seed_)
          : nullptr;
  std::vector<char> resting_ = std::vector<char>(compared_->contenders.size());
  std::size_t rounds_run_ = 0;
  double seconds_per_round_ = 0;
  double seconds_per_turn_ = 0;
};

}  // namespace collbench::detail::measure
