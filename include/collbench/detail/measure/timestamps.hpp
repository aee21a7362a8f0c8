// A block of samples, from each rank's own starts and ends to the times that count.
#pragma once

#include <collbench/detail/plan/comparison.hpp>
#include <collbench/detail/stats/summary.hpp>
#include <collbench/detail/system/communicator.hpp>

namespace collbench::detail::measure {

/// In seconds from the instant that was agreed on; after a barrier, from the rank's own start.
struct timestamps {
  double start = 0;
  double end = 0;
};

/// Contender by contender, a value for each round.
struct block_times {
  std::size_t rounds = 0;
  std::vector<system::ranked_value> slowest{};
  std::vector<system::ranked_value> own{};
  std::vector<bool> discarded{};  ///< For each round that was run.
};

/// Each sample's time, on rank 0. A rank that is `idle` has no part in the calls, and counts in no mean or
/// minimum. Collective over `everyone`.
inline std::vector<double> summed_up(const system::communicator& everyone, const block_times& block,
                                     plan::over_ranks summary, bool idle) {
  std::vector<system::ranked_value> chosen = summary == plan::over_ranks::max ? block.slowest : block.own;
  if (summary == plan::over_ranks::min) {
    for (system::ranked_value& time : chosen) time.value = idle ? -HUGE_VAL : -time.value;
    everyone.keep_largest(chosen);
  }
  std::vector<double> times;
  times.reserve(chosen.size() + 1);
  for (const system::ranked_value& time : chosen) times.push_back(std::abs(time.value));
  if (summary == plan::over_ranks::max || summary == plan::over_ranks::min) return times;

  // The others are a sum over the ranks that count.
  const bool counts =
      summary == plan::over_ranks::first ? everyone.largest(idle ? 0 : 1).rank == everyone.rank() : !idle;
  if (!counts) std::fill(times.begin(), times.end(), 0);
  for (std::size_t first = 0; summary == plan::over_ranks::slowest_on_average && first < times.size();
       first += block.rounds) {
    const std::span of_contender = std::span(times).subspan(first, block.rounds);
    if (everyone.largest(stats::mean(of_contender)).rank != everyone.rank())
      std::fill(of_contender.begin(), of_contender.end(), 0);
  }
  times.push_back(counts ? 1 : 0);
  everyone.add_up(times);
  const double divisor = summary == plan::over_ranks::mean ? times.back() : 1;
  times.pop_back();
  for (double& time : times) time /= divisor;
  return times;
}

/// Whether that rank of a group has neither input nor output.
inline bool is_idle(const plan::comparison& compared, int rank) {
  const layout buffers = compared.collective->buffers(compared.call, rank);
  return compared.collective->carries_data && buffers.in == 0 && buffers.out == 0;
}

/// Under skewed arrivals, each group's time runs from its own last start. Collective over `group`.
inline void count_from_last_start(const system::communicator& group, std::vector<timestamps>& stamped) {
  std::vector<system::ranked_value> latest;
  latest.reserve(stamped.size());
  for (const timestamps& t : stamped) latest.push_back({t.start});
  group.keep_largest(latest);
  for (std::size_t i = 0; i < stamped.size(); ++i) stamped[i] = {0, stamped[i].end - latest[i].value};
}

/// Which rounds count. Every rank comes to the same answer.
class late_start_filter {
 public:
  explicit late_start_filter(double tolerance) : tolerance_(tolerance) {}

  [[nodiscard]] std::size_t late_rounds() const { return late_; }

  /// Collective over `everyone`. `own_name` stands for this rank among the slowest.
  block_times filter(const system::communicator& everyone, int own_name,
                     const std::vector<timestamps>& stamped, std::size_t rounds, bool may_discard) {
    std::vector<system::ranked_value> latest;
    latest.reserve(3 * stamped.size());
    for (const timestamps& t : stamped)
      latest.insert(latest.end(), {{t.end, own_name}, {t.start}, {-t.start}});
    everyone.keep_largest(latest);
    const auto from = [&](std::size_t i) { return -latest[3 * i + 2].value; };
    std::vector<bool> discarded(rounds);
    for (std::size_t i = 0; i < stamped.size() && may_discard; ++i) {
      const double behind = latest[3 * i + 1].value - from(i);
      if (behind > tolerance_ && behind > (latest[3 * i].value - from(i)) / 100) discarded[i % rounds] = true;
    }
    block_times times;
    for (std::size_t round = 0; round < rounds; ++round) {
      // Where most starts are late, that is how this machine runs, and waiting for better would never end.
      if (discarded[round] && ++late_ > 10 + 2 * punctual_)
        discarded[round] = false;
      else if (!discarded[round] && may_discard)
        ++punctual_;
      times.rounds += discarded[round] ? 0U : 1U;
    }
    for (std::size_t i = 0; i < stamped.size(); ++i) {
      if (discarded[i % rounds]) continue;
      times.slowest.push_back({latest[3 * i].value - from(i), latest[3 * i].rank});
      times.own.push_back({std::max(stamped[i].end - from(i), 0.0), own_name});
    }
    times.discarded = std::move(discarded);
    return times;
  }

 private:
  double tolerance_;
  std::size_t late_ = 0;
  std::size_t punctual_ = 0;
};

}  // namespace collbench::detail::measure
