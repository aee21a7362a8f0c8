// Turns on the device's clock. The calls are queued behind a hold, which all ranks release together.
#pragma once

#include <collbench/detail/measure/prepared_comparison.hpp>
#include <collbench/detail/stats/ticks.hpp>
#include <optional>

namespace collbench::detail::measure {

/// For one repetition. Every function is collective over the participants.
class device_turns {
 public:
  device_turns(prepared_comparison& prepared, bool shares_cpus, std::uint64_t seed)
      : prepared_(&prepared),
        compared_(&prepared.compared()),
        everyone_(prepared.ranks().everyone.get()),
        shares_cpus_(shares_cpus),
        start_(*everyone_),
        random_(seed),
        states_(compared_->contenders.size()) {}

  /// One sample, for which this rank's stream is released `delay` late. A contender that cannot be queued
  /// behind a hold is skipped.
  timestamps turn(std::size_t m, clock::duration delay) {
    const reading took = held_turn(m, {.delay = delay});
    if (!prepared_->live(m)) return {};
    states_[m].queuing.push_back(took.queuing);
    // All ranks draw the same number, or the slowest would be the one that drew the largest.
    const double spread = stats::spread_over_tick(took.seconds, clock_of(m).tick(), random_);
    return {took.released, took.released + spread};
  }

  /// Skips the contenders that do any of their work where the device's clock cannot see it. It comes before
  /// the warm-up, on the buffers that will be timed.
  void audit(bool validates) {
    for (const std::size_t m : prepared_->live_contenders()) {
      states_[m].queuing.clear();
      // What is wrong even without a hold is wrong, and not skipped.
      prepared_->turn(m);
      prepared_->settle_faults();
      for (int late = 0; late < std::min(compared_->call.ranks, 2) && validates && prepared_->live(m);
           ++late) {
        const bool escapes = compared_->collective->carries_data ? fails_on_scrambled_buffers(m, late)
                                                                 : ends_before_late_ranks(m, late);
        if (everyone_->largest(escapes ? 1 : 0).value != 0)
          skip(m,
               "part of its work is on the host, or on a stream that is not ordered with the collective's, "
               "where the device's clock cannot see it");
      }
    }
  }

  /// The host's usual seconds for queuing a sample, on the slowest rank.
  [[nodiscard]] double queuing(std::size_t m) const {
    const std::vector<double>& times = states_[m].queuing;
    return everyone_->largest(times.empty() ? 0 : stats::summarise(times).median).value;
  }

 private:
  /// A module that is loaded or a peer that is connected makes a hold give up once, and so may a busy host.
  /// They are counted over the whole case, or a wait in every tenth sample would merely drop those samples.
  static constexpr std::array<double, 3> patience{0.02, 0.08, 0.32};

  /// Long enough for work elsewhere to begin.
  static constexpr std::chrono::milliseconds audit_pause{1};

  struct contender_state {
    std::size_t holds_given_up = 0;
    std::vector<double> queuing;
  };

  struct hold_style {
    clock::duration delay{};
    bool scrambles = false;  ///< The buffers are right only between the two readings of the clock.
    bool one_call = false;   ///< In place of a sample's calls.
  };

  /// In seconds, on this rank.
  struct reading {
    double released = 0;  ///< After the agreed instant.
    double seconds = 0;
    double queuing = 0;
    bool gave_up = false;  ///< On any rank.
  };

  [[nodiscard]] device_clock& clock_of(std::size_t m) const { return *prepared_->memory_of(m).own_clock(); }

  void skip(std::size_t m, const std::string& reason) {
    prepared_->settle_faults();
    prepared_->statuses().retire(m, model::case_status::skipped, reason);
  }

  /// Tries until the hold lasts, or the contender is skipped.
  reading held_turn(std::size_t m, const hold_style& style) {
    for (std::size_t& given_up = states_[m].holds_given_up; given_up < patience.size(); ++given_up) {
      if (const reading took = try_turn(m, style, patience[given_up]); !took.gave_up) return took;
    }
    skip(m,
         try_turn(m, {.one_call = true}, patience[0]).gave_up || !is_several_calls()
             ? "it synchronises with the host, so it cannot be queued for the device's clock"
             : "one call can be queued for the device's clock, but a sample's calls fill the launch queue, "
               "or some synchronise with the host; try --mode latency, or a smaller -G");
    return {};
  }

  [[nodiscard]] bool is_several_calls() const {
    return registry::traits_of(compared_->mode).many_calls || compared_->replays() > 1;
  }

  reading try_turn(std::size_t m, const hold_style& style, double longest_hold) {
    const bool is_sample = !style.scrambles && !style.one_call;
    device_clock& device = clock_of(m);
    reading took;
    prepared_->turn_of(
        m, {.makes_calls = is_sample},
        [&](registry::prepared_algorithm& runs, registry::batch calls, registry::call_loop loop) {
          if (style.one_call) {
            calls.calls = loop.together;
            loop.replays = std::min<std::size_t>(loop.replays, 1);
          }
          const clock::time_point before = clock::now();
          took = run_held(device, runs, calls, loop, style, longest_hold);
          return registry::stamps{before, clock::now()};
        });
    took.gave_up = everyone_->largest(device.gave_up() ? 1 : 0).value != 0;
    if (style.one_call || (style.scrambles && took.gave_up)) prepared_->buffers().restore(m);
    return took;
  }

  reading run_held(device_clock& device, registry::prepared_algorithm& runs, const registry::batch& calls,
                   const registry::call_loop& loop, const hold_style& style, double longest_hold) {
    const auto scramble = [&] {
      if (style.scrambles) device.scramble(runs.stream(), buffers_of(calls));
    };
    scramble();
    if (compared_->calling.cold_cache) device.empty_cache(runs.stream());
    device.synchronise(runs.stream());
    device.hold(runs.stream(),
                longest_hold + 1e-9 * static_cast<double>(compared_->calling.arrival.nanoseconds));
    scramble();
    device.start(runs.stream());
    const clock::time_point queued_from = clock::now();
    runs.queue_sample(calls, loop);
    reading took{.queuing = seconds_since(queued_from)};
    device.stop(runs.stream());
    scramble();
    while (!device.reached_hold() && seconds_since(queued_from) < longest_hold) {
    }
    took.released = release_together(device, style.delay);
    runs.wait();
    took.seconds = device.elapsed();
    if (style.scrambles) {
      scramble();
      device.synchronise(runs.stream());
    }
    return took;
  }

  double release_together(device_clock& device, clock::duration delay) {
    if (compared_->calling.starts_at_barrier && delay == clock::duration{}) {
      everyone_->barrier();
      device.release();
      return 0;
    }
    const clock::time_point agreed = start_.agree();
    wait_until(agreed + delay, shares_cpus_);
    device.release();
    return seconds_since(agreed);
  }

  /// From the first to the last byte of each call's input and output. Peers may use the scratch at any time.
  [[nodiscard]] scrambling buffers_of(const registry::batch& calls) const {
    const std::size_t width = compared_->call.width();
    std::byte* first = std::min(calls.in, calls.out);
    const std::byte* end = std::max(calls.in + calls.in_count * width, calls.out + calls.out_count * width);
    return {first, static_cast<std::size_t>(end - first), calls.stride, calls.slots,
            static_cast<std::uint64_t>(everyone_->rank())};
  }

  /// Every second rank of a group, from rank `late` on, is released after the others.
  [[nodiscard]] clock::duration delay_in_audit(int late) const {
    return (prepared_->ranks().group->rank() % 2 == late ? 2 : 1) * audit_pause;
  }

  /// Work before the first reading or after the second gives a wrong result here, as does a wait for peers
  /// that only the host makes.
  bool fails_on_scrambled_buffers(std::size_t m, int late) {
    held_turn(m, {.delay = delay_in_audit(late), .scrambles = true});
    if (!prepared_->live(m)) return false;
    const bool wrong = prepared_->buffers().finish(m, validate::handover::usual).has_value();
    return !prepared_->buffers().judge_errors(m).empty() || wrong;
  }

  /// A barrier must last until the late ranks come. A shared GPU may not even start it before then.
  bool ends_before_late_ranks(std::size_t m, int late) {
    const clock::duration delay = delay_in_audit(late);
    for (int tries = 0; tries < 16 && compared_->call.ranks > 1; ++tries) {
      const reading took = held_turn(m, {.delay = delay});
      if (!prepared_->live(m)) break;
      // A rank that was interrupted before its release has had nobody to wait for.
      if (everyone_->largest(took.released - seconds(delay)).value > seconds(audit_pause) / 4) continue;
      return !prepared_->memory_of(m).shared() && took.released + took.seconds < 1.5 * seconds(audit_pause);
    }
    return false;
  }

  prepared_comparison* prepared_;
  const plan::comparison* compared_;
  const system::communicator* everyone_;
  bool shares_cpus_;
  start_synchroniser start_;
  std::mt19937_64 random_;
  std::vector<contender_state> states_;
};

}  // namespace collbench::detail::measure
