// The samples of one repetition, by contender.
#pragma once

#include <collbench/detail/measure/clock_tick.hpp>
#include <collbench/detail/measure/participants.hpp>
#include <collbench/detail/measure/timestamps.hpp>
#include <collbench/detail/stats/stopping.hpp>
#include <random>

namespace collbench::detail::measure {

/// In seconds for one call.
struct contender_samples {
  std::vector<double> times;  ///< Summed up over the ranks. On rank 0, like the next.
  std::vector<int> slowest_rank;
  std::vector<double> own;       ///< This rank's, if they were asked for.
  std::vector<double> of_group;  ///< On each group's first rank, where there are several groups.
};

class sample_store {
 public:
  sample_store(const plan::method_options& method, const participants& ranks,
               const plan::comparison& compared, std::uint64_t seed)
      : method_(&method),
        everyone_(ranks.everyone.get()),
        group_(ranks.group.get()),
        compared_(&compared),
        random_(seed),
        samples_(compared.contenders.size()) {}

  [[nodiscard]] const contender_samples& of(std::size_t m) const { return samples_[m]; }

  [[nodiscard]] bool has_groups() const {
    return everyone_->size() > compared_->call.ranks || !compared_->topology.tournament.empty();
  }

  /// Sets the calls that each sample makes.
  void expect_calls(std::size_t calls) { calls_ = calls; }

  /// Collective over the participants.
  void record(block_times block, const std::vector<char>& resting) {
    // Only the rank that finishes last has seen all the legs of a call.
    if (compared_->collective->legs > 1 && compared_->calling.summary != plan::over_ranks::max)
      group_->keep_largest(block.own);
    const bool idle = is_idle(*compared_, group_->rank());
    const std::vector<double> times = summed_up(*everyone_, block, compared_->calling.summary, idle);
    const double per_call =
        1 / static_cast<double>(calls_ * static_cast<std::size_t>(compared_->collective->legs));
    const bool all_take_part = !contains(resting, char{1});
    std::vector<system::ranked_value> of_group = block.own;
    if (has_groups()) group_->keep_largest(of_group);
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (resting[i / block.rounds] != 0) continue;
      contender_samples& samples = samples_[i / block.rounds];
      if (all_take_part && has_groups() && group_->leads())
        samples.of_group.push_back(of_group[i].value * per_call);
      if (all_take_part && !idle && method_->keeps_samples)
        samples.own.push_back(block.own[i].value * per_call);
      if (!everyone_->leads()) continue;
      samples.times.push_back(stats::spread_over_tick(times[i], clock_tick(), random_) * per_call);
      samples.slowest_rank.push_back(block.slowest[i].rank);
    }
  }

  /// On rank 0 alone. The first of the `live` contenders is the baseline.
  [[nodiscard]] std::vector<stats::estimate> estimates(const std::vector<std::size_t>& live) const {
    std::vector<std::vector<double>> series;
    series.reserve(live.size());
    for (const std::size_t m : live) series.push_back(samples_[m].times);
    return stats::estimate_all(series, method_->precision);
  }

 private:
  const plan::method_options* method_;
  const system::communicator* everyone_;
  const system::communicator* group_;
  const plan::comparison* compared_;
  std::size_t calls_ = 1;
  std::mt19937_64 random_;
  std::vector<contender_samples> samples_;
};

}  // namespace collbench::detail::measure
