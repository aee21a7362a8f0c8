// The time of a whole run: what each comparison may take of it, and how much remains.
#pragma once

#include <array>
#include <bit>
#include <collbench/detail/stats/pacing.hpp>
#include <collbench/detail/stats/turns.hpp>
#include <optional>

namespace collbench::detail::stats {

/// What is known of a comparison before it runs.
struct planned_work {
  std::size_t bytes = 0;
  std::size_t contenders = 1;
  std::size_t visits = 1;  ///< Its repetitions, in all cycles. The later ones take as long as the first.
  std::size_t fixed_rounds = 0;
};

/// What one visit took, in seconds.
struct time_spent {
  double all = 0;
  double spare = 0;     ///< Of the run's spare time.
  double per_turn = 0;  ///< With its checks; 0 if nothing ran.
};

class run_budget {
 public:
  /// `total` is the seconds for the whole run. Without it, the spare time grows with the run's own length.
  run_budget(std::vector<planned_work> plan, std::optional<double> total)
      : plan_(std::move(plan)), first_visit_(plan_.size(), -1), total_(total) {
    for (const planned_work& work : plan_) {
      count(work, 1);
      contenders_ += static_cast<double>(work.contenders) / static_cast<double>(plan_.size());
    }
  }

  /// A second narrows a cheap case's intervals more than a costly one's, and a much cheaper case needs few.
  /// So a comparison shares what is left only with those to come that cost about as much.
  [[nodiscard]] spare_time share_of(std::size_t index, double elapsed) const {
    const planned_work& work = plan_[index];
    const auto visits = static_cast<double>(work.visits);
    double others = -visits;
    for (std::size_t each = 0; each < to_come_.size(); ++each) {
      const int apart = std::abs(static_cast<int>(each) - static_cast<int>(size_class(work)));
      others += std::ldexp(to_come_[each].visits, -apart);
    }
    // Many of them will need none.
    const double sharers = visits + std::max(others, 0.0) / 2;
    if (total_) {
      const double left = std::max(*total_ - elapsed, 0.0);
      // The first cases tell little about the rest, and must not go short because of a bad forecast.
      const double share = std::max(left - required(), left / 100) / sharers;
      return {.for_precision = share, .for_means = share, .for_answer = share, .for_suspect = share};
    }
    const double left = spare_left();
    const double share = left * visits / sharers;
    return {.for_means = std::max(share / 4, 0.4),
            .for_answer = share,
            .for_suspect = std::min(left, 1.5 * share),
            .gives_up_early = true,
            .rounds_for_clear_lead = 2 * fewest_rounds(work.contenders)};
  }

  void record(std::size_t index, const time_spent& spent) {
    const planned_work& work = plan_[index];
    if (first_visit_[index] >= 0) {
      repeats_to_come_ = std::max(repeats_to_come_ - first_visit_[index], 0.0);
      return;
    }
    first_visit_[index] = spent.all;
    repeats_to_come_ += spent.all * static_cast<double>(work.visits - 1);
    count(work, -1);
    const double own = spent.all - spent.spare;
    const double per_byte = spent.per_turn / static_cast<double>(std::max(work.bytes, latency_bytes));
    const double overhead =
        std::max(own - per_byte * bytes_of_turns(work), 0.0) / static_cast<double>(work.contenders);
    // The first also connects the transports.
    overheads_ += visited_++ == 0 ? std::min(overhead, 0.01) : overhead;
    own_spent_ += own;
    spare_spent_ += spent.spare;
    if (per_byte == 0 || size_class(work) < std::min<std::size_t>(largest_class_, 8)) return;
    largest_class_ = std::max(largest_class_, size_class(work));
    seconds_per_byte_ = per_byte;
  }

  /// A forecast; nothing before the first comparison has run.
  [[nodiscard]] std::optional<double> seconds_left(double elapsed) const {
    if (visited_ == 0) return std::nullopt;
    const double waits =
        spare_spent_ / static_cast<double>(visited_) * static_cast<double>(plan_.size() - visited_);
    return required() +
           std::min(waits, total_ ? std::max(*total_ - elapsed - required(), 0.0) : spare_left());
  }

 private:
  /// A turn costs about the same at all sizes up to this.
  static constexpr std::size_t latency_bytes = 65536;

  struct work_of_class {
    double visits = 0;
    double contenders = 0;  ///< Summed over the visits, like the next.
    double bytes = 0;       ///< Of all required turns.
  };

  /// Each class has twice the size of the one before.
  static std::size_t size_class(const planned_work& work) {
    return static_cast<std::size_t>(std::bit_width(work.bytes / latency_bytes));
  }

  /// Over the turns that one visit cannot do without.
  static double bytes_of_turns(const planned_work& work) {
    const bool compares = work.contenders > 1;
    const auto rounds =
        static_cast<double>(work.fixed_rounds != 0 ? work.fixed_rounds : fewest_rounds(work.contenders));
    // Two turns warm up, and untimed turns add a little more than one to each round.
    const double turns = 2 + rounds * (compares && work.bytes < beyond_caches ? 2.2 : 1);
    return turns * static_cast<double>(work.contenders) * static_cast<double>(work.bytes);
  }

  /// Adds to the work that is to come, or takes from it.
  void count(const planned_work& work, double sign) {
    const double visits = sign * static_cast<double>(work.visits);
    work_of_class& sum = to_come_[size_class(work)];
    sum.visits += visits;
    sum.contenders += visits * static_cast<double>(work.contenders);
    sum.bytes += visits * bytes_of_turns(work);
  }

  /// The seconds that the rest of the run takes without any spare time.
  [[nodiscard]] double required() const {
    double seconds = repeats_to_come_;
    for (std::size_t each = 0; each < to_come_.size() && visited_ != 0; ++each) {
      // Sizes beyond all those seen may leave the caches.
      const double rate = seconds_per_byte_ * (each > largest_class_ + 1 ? 2
                                               : each > largest_class_   ? 1.3
                                                                         : 1);
      seconds += to_come_[each].bytes * rate +
                 to_come_[each].contenders * overheads_ / static_cast<double>(visited_);
    }
    return std::max(seconds, 0.0);
  }

  /// Without a total, the run has 4 spare seconds, or three times what one contender takes if that is more.
  [[nodiscard]] double spare_left() const {
    const double whole = std::max(4.0, 3 * (own_spent_ + required() - repeats_to_come_) / contenders_);
    return std::max(whole - spare_spent_, 0.0);
  }

  std::vector<planned_work> plan_;
  std::vector<double> first_visit_;  ///< Its seconds; -1 until it is made.
  std::optional<double> total_;
  std::array<work_of_class, 49> to_come_{};
  double contenders_ = 0;  ///< In a comparison, on average.
  std::size_t visited_ = 0;
  double own_spent_ = 0;
  double spare_spent_ = 0;
  double overheads_ = 0;  ///< The sum of what each visit took for a contender, whatever its size.
  double repeats_to_come_ = 0;
  std::size_t largest_class_ = 0;
  double seconds_per_byte_ = 0;  ///< Of a turn, at the latest large size.
};

}  // namespace collbench::detail::stats
