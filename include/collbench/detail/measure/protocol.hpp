// Only rank 0 runs Google Benchmark, whose flags could otherwise make ranks disagree. It names the next
// set, and the other ranks follow.
#pragma once

#include <collbench/detail/measure/heartbeat.hpp>
#include <collbench/detail/measure/profile.hpp>
#include <collbench/detail/measure/relay.hpp>
#include <collbench/detail/measure/sampler.hpp>
#include <collbench/detail/measure/step_sampler.hpp>

namespace collbench::detail::measure {

class protocol {
 public:
  protocol(job& on, const std::vector<plan::comparison>& sets, const plan::benchmark_flags& flags = {})
      : job_(&on), sets_(&sets), histories_(sets.size()), budget_(work_of(flags), on.method().total_time) {}

  [[nodiscard]] double elapsed() const { return seconds_since(start_); }

  /// On rank 0: a forecast, once there is one.
  [[nodiscard]] std::optional<double> seconds_left() const {
    return simulated || job_->method().cycles == 0 ? std::nullopt : budget_.seconds_left(elapsed());
  }

  /// On rank 0: measures the next repetition of a comparison.
  std::vector<model::result> command(std::size_t compared) {
    announce(static_cast<long long>(compared));
    const double before = elapsed();
    stats::time_spent spent;
    std::vector<model::result> results = perform(
        compared, job_->method().budget ? stats::spare_time{} : budget_.share_of(compared, before), spent);
    spent.all = elapsed() - before;
    budget_.record(compared, spent);
    job_->guard().enter(system::phase::elsewhere);
    return results;
  }

  /// On rank 0: lets the others go, with the job's exit status.
  void dismiss(exit_status status) { announce(-1 - static_cast<long long>(status)); }

  /// On the other ranks: until they are dismissed.
  exit_status serve() {
    for (;;) {
      job_->guard().enter(system::phase::idle);
      const long long order = job_->world().await(0);
      if (order < 0) return static_cast<exit_status>(-1 - order);
      stats::time_spent spent;
      perform(static_cast<std::size_t>(order), {}, spent);
    }
  }

 private:
  [[nodiscard]] std::vector<stats::planned_work> work_of(const plan::benchmark_flags& flags) const {
    const plan::method_options& method = job_->method();
    std::vector<stats::planned_work> work(job_->world().leads() ? sets_->size() : 0);
    for (std::size_t i = 0; i < work.size(); ++i) {
      const plan::comparison& compared = (*sets_)[i];
      const auto repetitions = static_cast<std::size_t>(flags.repetitions_for(compared.calling.settings));
      work[i] = {compared.bytes(), compared.contenders.size(),
                 repetitions * std::max<std::size_t>(method.cycles, 1), method.samples};
    }
    return work;
  }

  void announce(long long order) {
    job_->guard().enter(system::phase::collect);
    static_cast<void>(job_->world().await(order));
  }

  /// `spare` and `spent` are rank 0's.
  std::vector<model::result> perform(std::size_t index, stats::spare_time spare, stats::time_spent& spent) {
    const plan::comparison& compared = (*sets_)[index];
    const system::control_plane& control = job_->control();
    system::watchdog& guard = job_->guard();
    job_->begin_case(compared);

    guard.or_end_job([&] { job_->bind(compared.binding); });
    const machine& job = job_->placing_of(compared.binding).job;
    const std::vector<membership> members = compared.topology.assign(job);
    const int rank = control.world().rank();
    participants& ranks = job_->participants_for(concat(compared.topology.name, "/", compared.binding.name),
                                                 members[static_cast<std::size_t>(rank)], job.where(rank));
    // Without rank 0, another rank decides how long to sample.
    if (members[0].group < 0) spare = control.world().broadcast(spare);
    std::vector<model::result> results;
    const heartbeat to_idle_hosts(control, guard, members);
    comparison_history& history = histories_[index];
    history.statuses.resize(compared.contenders.size());
    if (ranks.everyone && job_->method().profiles) {
      const auto prepared = guard.or_end_job(
          [&] { return std::make_unique<prepared_comparison>(*job_, ranks, compared, history.statuses); });
      results = guard.or_end_job([&] { return profile(*prepared, job_->method().warmup_calls.value_or(0)); });
    } else if (compared.step) {
      const auto repetition =
          guard.or_end_job([&] { return std::make_unique<step_sampler>(*job_, ranks, compared, history); });
      results = guard.or_end_job([&] { return repetition->run(spare); });
      ++history.repetitions;
    } else if (ranks.everyone) {
      const auto repetition = guard.or_end_job(
          [&] { return std::make_unique<sampler>(*job_, ranks, compared, members, history); });
      results = guard.or_end_job([&] { return repetition->run(spare); });
      spent = {.spare = repetition->spare_taken(), .per_turn = repetition->seconds_per_turn()};
      ++history.repetitions;
    }
    to_idle_hosts.finish();
    job_->unbind();
    if (members[0].group < 0) bring_to_rank_0(results, spent, members);
    return results;
  }

  void bring_to_rank_0(std::vector<model::result>& results, stats::time_spent& spent,
                       const std::vector<membership>& members) const {
    const system::communicator& world = job_->world();
    const auto first_participant = static_cast<int>(
        std::find_if(members.begin(), members.end(), [](membership m) { return m.group >= 0; }) -
        members.begin());
    job_->guard().enter(system::phase::idle);
    static_cast<void>(world.await(0, first_participant));
    job_->guard().enter(system::phase::collect);
    spent = world.broadcast(spent, first_participant);
    if (const auto both = world.split(world.leads() || world.rank() == first_participant ? 0 : -1, 0))
      relay_to_rank_0(*both, results);
  }

  job* job_;
  const std::vector<plan::comparison>* sets_;
  std::vector<comparison_history> histories_;
  stats::run_budget budget_;
  clock::time_point start_ = clock::now();
};

}  // namespace collbench::detail::measure
