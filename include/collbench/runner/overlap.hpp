// How much of a collective hides behind a computation that takes as long as it does.
#pragma once

#include <collbench/results/result.hpp>
#include <collbench/runner/trial.hpp>
#include <collbench/stats/summary.hpp>

namespace collbench::detail {

/// Collective over the team.
class overlap_meter {
 public:
  overlap_meter(trial& on, const communicator& everyone, std::size_t member, std::size_t polls)
      : trial_(&on), everyone_(&everyone), member_(member), pieces_(polls + 1) {}

  /// `call_time` is the collective's alone, and a sample has so many `calls`. Each round times the
  /// collective, the computation, and both.
  overlap_figures measure(double call_time, double calls, std::size_t rounds) {
    fit_computation(call_time * calls);
    std::vector<ranked_value> times;
    for (std::size_t round = 0; round < rounds; ++round) {
      times.push_back({trial_->turn(member_)});
      times.push_back(
          {trial_->turn_of(member_, [this](driver&, const batch&) { return timed([] {}); }, false)});
      times.push_back({trial_->turn_of(
          member_, [this](driver& d, const batch& calls) { return timed([&] { d.begin(calls); }); })});
    }
    everyone_->keep_largest(times);
    // Two samples hold one more reading of the clock than the third.
    const double reading = cost_of_reading_the_clock();
    std::vector<overlap_figures> of_rounds;
    for (std::size_t i = 0; i < times.size(); i += 3) {
      const double alone = times[i].value;
      const double computing = times[i + 1].value;
      const double both = times[i + 2].value;
      const double hidden = (alone + computing - both - reading) / std::min(alone, computing);
      of_rounds.push_back(
          {.share = std::clamp(hidden, 0.0, 1.0), .computing = computing / calls, .both = both / calls});
    }
    return overlap_figures::across(of_rounds);
  }

 private:
  template <std::invocable Begin>
  stamps timed(Begin begin) {
    memory_space& memory = trial_->memory_of(member_);
    link& carrier = trial_->link_of(member_);
    const clock::time_point start = clock::now();
    begin();
    for (std::size_t piece = 0; piece < pieces_; ++piece) {
      if (piece != 0) carrier.poll();
      memory.start_computing(steps_);
    }
    carrier.wait();
    memory.finish_computing();
    return {start, clock::now()};
  }

  /// A fixed amount of work, and not a wait for the clock: what a progress thread takes from it must show.
  void fit_computation(double wanted) {
    for (int attempt = 0; attempt < 16; ++attempt) {
      double took = std::numeric_limits<double>::max();
      for (int repeat = 0; repeat < (wanted < 1e-3 ? 5 : 1); ++repeat) {
        const stamps run = timed([] {});
        took = std::min(took, seconds(run.end - run.start));
      }
      if (std::abs(took / wanted - 1) < 0.03) return;
      steps_ = std::max<std::size_t>(
          static_cast<std::size_t>(static_cast<double>(steps_) * std::min(wanted / took, 64.0)), 1);
    }
  }

  trial* trial_;
  const communicator* everyone_;
  std::size_t member_;
  std::size_t pieces_;
  std::size_t steps_ = 64;  ///< In each piece.
};

}  // namespace collbench::detail
