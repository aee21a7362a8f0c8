// How long a comparison samples, and which of its contenders still take turns.
#pragma once

#include <collbench/detail/stats/stopping.hpp>
#include <cstdint>

namespace collbench::detail::stats {

/// The seconds of the whole run that a comparison may take beyond its own, by what it is waiting for.
struct spare_time {
  double for_precision = 0;
  double for_means = HUGE_VAL;  ///< While the means are in doubt.
  double for_answer = HUGE_VAL;
  double for_suspect = HUGE_VAL;  ///< For a verdict where a difference is suspected.
  bool gives_up_early = false;    ///< On a verdict that these seconds will hardly bring.
  /// Up to these rounds, a clear lead needs no spare time: a single interruption would cost it its verdict.
  std::size_t rounds_for_clear_lead = 0;
};

/// Once all have their precision, or its time is spent, a challenger rests if it has its answer or will get
/// none, so that one undecided verdict does not keep all the others running.
class pacer {
 public:
  /// The rule's budgets are for each contender. `rounds_of` has each contender's rounds in an earlier
  /// repetition, or zeros, and is kept up to date.
  pacer(const stopping_rule& rule, double precision, std::vector<std::size_t>& rounds_of,
        const spare_time& spare = {})
      : rule_(rule),
        spare_(spare),
        precision_(precision),
        rounds_of_(&rounds_of),
        resting_(rounds_of.size()),
        repeats_(std::any_of(rounds_of.begin(), rounds_of.end(),
                             [](std::size_t rounds) { return rounds != 0; })) {}

  [[nodiscard]] const std::vector<char>& resting() const { return resting_; }

  /// How much of the spare time it had taken when it was last asked.
  [[nodiscard]] double spare_taken() const { return spare_taken_; }

  /// The rounds in the next block; 0 to stop. `estimate_of` gives those of the `live` contenders, the
  /// baseline's first.
  template <std::invocable Estimates>
  std::size_t next(const sampling_progress& now, const std::vector<std::size_t>& live,
                   Estimates estimate_of) {
    if (repeats_) return as_before(now.rounds, live);
    for (const std::size_t m : live) (*rounds_of_)[m] = resting_[m] != 0 ? (*rounds_of_)[m] : now.rounds;
    if (rule_.fixed_rounds != 0) return std::min(rule_.fixed_rounds - now.rounds, most_rounds_per_block);
    if (now.rounds >= most_rounds) return 0;
    if (const std::size_t due = rounds_required(rule_, now); due != 0) return due;
    if (own_end_ < 0) own_end_ = std::max(now.elapsed, rule_.budget * static_cast<double>(live.size()));
    spare_taken_ = std::max(now.elapsed - own_end_, 0.0);
    return further_rounds(now, live, estimate_of());
  }

 private:
  std::size_t further_rounds(sampling_progress now, const std::vector<std::size_t>& live,
                             const std::vector<estimate>& estimates) {
    // Times come from the rounds that all take part in, so only verdicts can improve once somebody rests.
    if (running(live) == live.size()) {
      if (const std::size_t rounds = rounds_before(end_for_times(live, estimates), now); rounds != 0)
        return rounds;
    }
    const std::size_t before = running(live);
    for (std::size_t i = 1; i < live.size(); ++i) {
      if (!is_undecided(estimates[i])) resting_[live[i]] = 1;
    }
    now.seconds_per_round *= static_cast<double>(running(live)) / static_cast<double>(before);
    const double limit = rule_.answer_budget * static_cast<double>(running(live));
    double last_end = 0;
    for (std::size_t i = 1; i < live.size(); ++i) {
      if (resting_[live[i]] != 0) continue;
      const double end =
          std::min(limit, end_for_verdict(estimates[i].against_baseline.value_or(speedup_estimate{}), now));
      if (now.elapsed >= end) resting_[live[i]] = 1;
      last_end = std::max(last_end, end);
    }
    return resting_[live[0]] != 0 ? 0 : rounds_before(last_end, now);
  }

  /// Until when all contenders take turns.
  [[nodiscard]] double end_for_times(const std::vector<std::size_t>& live,
                                     const std::vector<estimate>& estimates) const {
    // Verdicts that are still open keep half of the time.
    const double share = std::any_of(estimates.begin(), estimates.end(), is_undecided) ? 0.5 : 1;
    const double limit = rule_.answer_budget * static_cast<double>(live.size());
    double end = 0;
    for (const estimate& e : estimates) {
      if (!e.converged) end = std::max(end, own_end_ + share * spare_.for_precision);
      if (e.in_doubt) end = std::max(end, own_end_ + spare_.for_means);
      if (lacks_a_time(e, precision_)) end = std::max(end, own_end_ + share * spare_.for_answer);
    }
    return std::min(end, limit);
  }

  /// Until when an undecided challenger takes turns.
  [[nodiscard]] double end_for_verdict(const speedup_estimate& so_far, const sampling_progress& now) const {
    const auto reached_at = [&now](double rounds) {
      return now.elapsed + (rounds - static_cast<double>(now.rounds)) * now.seconds_per_round;
    };
    if (so_far.suspected) {
      const bool clear = std::abs(std::log(so_far.speedup)) > 5 * precision_;
      return std::max(own_end_ + spare_.for_suspect,
                      clear ? reached_at(static_cast<double>(spare_.rounds_for_clear_lead)) : 0);
    }
    const double end = own_end_ + spare_.for_answer;
    const double needed = static_cast<double>(now.rounds) * growth_until_verdict(so_far, precision_);
    return spare_.gives_up_early && reached_at(needed) > end ? 0 : end;
  }

  [[nodiscard]] std::size_t running(const std::vector<std::size_t>& live) const {
    return static_cast<std::size_t>(
        std::count_if(live.begin(), live.end(), [this](std::size_t m) { return resting_[m] == 0; }));
  }

  std::size_t as_before(std::size_t done, const std::vector<std::size_t>& live) {
    std::size_t rounds = SIZE_MAX;
    for (const std::size_t m : live) {
      resting_[m] = (*rounds_of_)[m] <= done ? 1 : 0;
      if (resting_[m] == 0) rounds = std::min({rounds, (*rounds_of_)[m] - done, most_rounds_per_block});
    }
    return rounds == SIZE_MAX ? 0 : rounds;
  }

  stopping_rule rule_;
  spare_time spare_;
  double precision_;
  std::vector<std::size_t>* rounds_of_;
  std::vector<char> resting_;
  bool repeats_;
  double own_end_ = -1;  ///< When the required rounds and the rule's budget are over; -1 until that is known.
  double spare_taken_ = 0;
};

}  // namespace collbench::detail::stats
