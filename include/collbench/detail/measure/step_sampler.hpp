// One repetition of a workload's comparison: first each distinct call alone, and then the whole step.
#pragma once

#include <collbench/detail/measure/sampler.hpp>
#include <collbench/detail/measure/step_runner.hpp>

namespace collbench::detail::measure {

/// All ranks run this; rank 0 alone decides how long.
class step_sampler {
 public:
  step_sampler(job& on, participants& all, const plan::comparison& compared, comparison_history& history)
      : job_(&on),
        all_(&all),
        compared_(&compared),
        step_(compared.step.get()),
        history_(&history),
        seed_(mix(on.method().seed, static_cast<std::uint64_t>(history.repetitions))),
        statuses_(history.statuses, on.world(), on.world().rank()),
        store_(on.method(), all, compared, seed_) {}

  /// One result for each contender, on rank 0, whose `spare` counts.
  std::vector<model::result> run(const stats::spare_time& spare) {
    // The verdict is the step's, so it gets most of the time.
    const stats::spare_time for_call = part_of(spare, 0.25 / static_cast<double>(step_->calls.size()));
    for (const plan::distinct_call& call : step_->calls) {
      if (!statuses_.live_contenders().empty()) measure_alone(call, for_call);
    }
    if (statuses_.live_contenders().empty()) return results();
    job_->begin_case(*compared_);
    runner_ = std::make_unique<step_runner>(*job_, *compared_, ranks_of_, statuses_);
    runner_->prepare();
    sample(warm_up_steps(), part_of(spare, 0.75));
    return results();
  }

 private:
  static stats::spare_time part_of(stats::spare_time spare, double share) {
    for (double* seconds : {&spare.for_precision, &spare.for_means, &spare.for_answer, &spare.for_suspect})
      *seconds *= share;
    return spare;
  }

  participants& participants_of(const plan::comparison& alone, const std::vector<membership>& members) {
    if (alone.call.ranks == job_->world().size()) return *all_;
    for (participants& known : groups_) {
      if (known.name == alone.topology.name) return known;
    }
    job_->guard().enter(system::phase::connect);
    const int rank = job_->world().rank();
    return groups_.emplace_back(alone.topology.name, job_->world(), members[static_cast<std::size_t>(rank)],
                                job_->placing_of(alone.binding).job.where(rank));
  }

  /// This gives the call's time, and the audits that show whether a call is complete when it returns.
  void measure_alone(const plan::distinct_call& call, const stats::spare_time& spare) {
    job_->begin_case(call.alone);
    const std::vector<membership> members =
        call.alone.topology.assign(job_->placing_of(call.alone.binding).job);
    ranks_of_.push_back(&participants_of(call.alone, members));
    comparison_history history;
    history.statuses.resize(call.alone.contenders.size(), {model::case_status::skipped, "out of the step"});
    for (const std::size_t m : statuses_.live_contenders()) history.statuses[call.made_by[m]] = {};
    const auto repetition = job_->guard().or_end_job(
        [&] { return std::make_unique<sampler>(*job_, *ranks_of_.back(), call.alone, members, history); });
    alone_.push_back(job_->guard().or_end_job([&] { return repetition->run(spare); }));
    for (const std::size_t m : statuses_.live_contenders()) {
      const contender_status& found = history.statuses[call.made_by[m]];
      if (found.live()) continue;
      const bool too_large = found.reason.find("not fit in") != std::string::npos;
      statuses_.retire(m, found.ended,
                       concat(found.reason, "; the call was ", call.description(), ", by ",
                              call.algorithm_of(m).label, too_large ? "; --shrink N divides all sizes" : ""));
    }
  }

  /// Returns the seconds that a round will take.
  double warm_up_steps() {
    const int ranks = job_->world().size();
    job_->guard().warming_up(true);
    for (const int slow : {ranks - 1, 0}) {
      const bool checks = job_->method().checks != 0;
      const bool lags = checks && ranks > 1 && job_->world().rank() == slow;
      for (const std::size_t m : statuses_.live_contenders()) {
        runner_->turn(m, lags);
        if (checks && statuses_.live(m)) runner_->audit_changes(m, lags);
      }
    }
    const clock::time_point start = clock::now();
    for (const std::size_t m : statuses_.live_contenders()) runner_->turn(m);
    job_->guard().warming_up(false);
    return seconds_since(start);
  }

  void sample(double seconds_per_round, const stats::spare_time& spare) {
    const system::communicator& world = job_->world();
    const std::size_t contenders = compared_->contenders.size();
    history_->rounds.resize(contenders);
    stats::pacer pace(stopping_rule_for(job_->method(), *compared_, statuses_.live_contenders().size()),
                      job_->method().precision, history_->rounds, spare);
    stats::turn_order order(contenders, seed_);
    const clock::time_point start = clock::now();
    for (std::size_t done = 0; !statuses_.live_contenders().empty();) {
      const std::vector<std::size_t> live = statuses_.live_contenders();
      const std::size_t rounds =
          world.broadcast(world.leads() ? pace.next({done, seconds_since(start), seconds_per_round}, live,
                                                    [&] { return store_.estimates(live); })
                                        : 0);
      if (rounds == 0) return;
      std::vector<char> resting = pace.resting();
      world.broadcast_bytes(std::as_writable_bytes(std::span(resting)), 0);
      const clock::time_point block_start = clock::now();
      block_times times{.rounds = rounds, .slowest = std::vector<system::ranked_value>(contenders * rounds)};
      for (std::size_t round = 0; round < rounds; ++round, ++done) {
        for (const std::size_t m : order.next()) {
          if (resting[m] == 0) times.slowest[m * rounds + round].value = timed_turn(m, mix(seed_, done));
        }
      }
      times.own = times.slowest;
      store_.record(times, resting);
      seconds_per_round = seconds_since(block_start) / static_cast<double>(rounds);
    }
  }

  double timed_turn(std::size_t m, std::uint64_t draw) {
    for (std::size_t untimed =
             stats::untimed_turns(std::exchange(previous_, m) == m, compared_->bytes(), mix(draw, m));
         untimed != 0 && statuses_.live(m); --untimed)
      runner_->turn(m);
    return statuses_.live(m) ? runner_->turn(m) : 0;
  }

  [[nodiscard]] std::vector<model::result> results() const {
    std::vector<model::result> all(compared_->contenders.size());
    for (std::size_t m = 0; m < all.size(); ++m) {
      all[m].ended = statuses_.of(m).ended;
      all[m].reason = statuses_.of(m).reason;
    }
    const std::vector<std::size_t> live = statuses_.live_contenders();
    if (live.empty() || !job_->world().leads()) return all;
    double bus_bytes = 0;
    for (const plan::distinct_call& call : step_->calls)
      bus_bytes += static_cast<double>(call.times * call.alone.bytes()) *
                   call.alone.collective->bus_factor(call.alone.call);
    const std::vector<stats::estimate> found = store_.estimates(live);
    for (std::size_t i = 0; i < live.size(); ++i) {
      model::result& r = all[live[i]];
      r.estimate = found[i];
      r.calls = r.estimate.time.samples;
      r.bytes = compared_->bytes();
      r.ranks = compared_->call.ranks;
      r.bus_factor = r.bytes == 0 ? 1 : bus_bytes / static_cast<double>(r.bytes);
      if (all.size() > 1) r.baseline = compared_->contenders[live[0]].full_name();
      r.chosen = step_->stand_ins[live[i]];
      for (std::size_t k = 0; k < alone_.size(); ++k) r.step_shares.push_back(share_of(k, live[i], live));
    }
    return all;
  }

  /// The fastest of several times is too fast by chance, so another contender must lead beyond the noise.
  [[nodiscard]] model::step_share share_of(std::size_t k, std::size_t m,
                                           const std::vector<std::size_t>& live) const {
    const plan::distinct_call& call = step_->calls[k];
    const stats::summary& ours = alone_[k][call.made_by[m]].estimate.time;
    const auto legs = static_cast<double>(call.alone.collective->legs);
    model::step_share share{call.description(), call.times, call.algorithm_of(m).label, ours.median * legs};
    share.best_time = share.time;
    for (const std::size_t other : live) {
      const stats::estimate& theirs = alone_[k][call.made_by[other]].estimate;
      if (theirs.time.bounds.high * (1 + job_->method().precision) >= ours.bounds.low ||
          theirs.slower_on_average || theirs.time.median * legs >= share.best_time)
        continue;
      const plan::planned_contender& best = call.algorithm_of(other);
      const std::string transport = best.runs->transport_name();
      share.best = transport == call.algorithm_of(m).runs->transport_name()
                       ? best.label
                       : concat(transport, " ", best.label);
      share.best_time = theirs.time.median * legs;
    }
    return share;
  }

  job* job_;
  participants* all_;
  const plan::comparison* compared_;
  const plan::workload_step* step_;
  comparison_history* history_;
  std::uint64_t seed_;
  status_table statuses_;
  sample_store store_;
  std::list<participants> groups_;                 ///< They outlive the runner's algorithms.
  std::vector<participants*> ranks_of_;            ///< By distinct call, like the next.
  std::vector<std::vector<model::result>> alone_;  ///< Complete on rank 0.
  std::unique_ptr<step_runner> runner_;
  std::size_t previous_ = SIZE_MAX;  ///< The contender of the latest turn.
};

}  // namespace collbench::detail::measure
