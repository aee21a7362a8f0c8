// Only rank 0 runs Google Benchmark, whose flags could otherwise make ranks disagree. It names the next
// set, and the other ranks follow.
#pragma once

#include <collbench/detail/measure/heartbeat.hpp>
#include <collbench/detail/measure/profile.hpp>
#include <collbench/detail/measure/relay.hpp>
#include <collbench/detail/measure/sampler.hpp>

namespace collbench::detail::measure {

class protocol {
 public:
  protocol(job& on, const std::vector<plan::comparison>& sets)
      : job_(&on), sets_(&sets), histories_(sets.size()) {}

  /// On rank 0: measures the next repetition of a comparison.
  std::vector<model::result> command(std::size_t compared) {
    announce(static_cast<long long>(compared));
    std::vector<model::result> results = perform(compared);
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
      perform(static_cast<std::size_t>(order));
    }
  }

 private:
  void announce(long long order) {
    job_->guard().enter(system::phase::collect);
    static_cast<void>(job_->world().await(order));
  }

  std::vector<model::result> perform(std::size_t index) {
    const plan::comparison& compared = (*sets_)[index];
    const system::control_plane& control = job_->control();
    system::watchdog& guard = job_->guard();
    std::vector<std::string> names;
    names.reserve(compared.contenders.size());
    for (const plan::planned_contender& m : compared.contenders) names.push_back(m.full_name());
    guard.begin_case(std::move(names), job_->method().hang_after(compared.bytes()));

    guard.or_end_job([&] { job_->bind(compared.binding); });
    const machine& job = job_->placing_of(compared.binding).job;
    const std::vector<membership> members = compared.topology.assign(job);
    const int rank = control.world().rank();
    participants& ranks = job_->participants_for(concat(compared.topology.name, "/", compared.binding.name),
                                                 members[static_cast<std::size_t>(rank)], job.where(rank));
    std::vector<model::result> results;
    const heartbeat to_idle_hosts(control, guard, members);
    comparison_history& history = histories_[index];
    history.statuses.resize(compared.contenders.size());
    if (ranks.everyone && job_->method().profiles) {
      const auto prepared = guard.or_end_job(
          [&] { return std::make_unique<prepared_comparison>(*job_, ranks, compared, history.statuses); });
      results = guard.or_end_job([&] { return profile(*prepared, job_->method().warmup_calls.value_or(0)); });
    } else if (ranks.everyone) {
      const auto repetition = guard.or_end_job(
          [&] { return std::make_unique<sampler>(*job_, ranks, compared, members, history); });
      results = guard.or_end_job([&] { return repetition->run(); });
      ++history.repetitions;
    }
    to_idle_hosts.finish();
    job_->unbind();
    if (members[0].group < 0) bring_to_rank_0(results, members);
    return results;
  }

  void bring_to_rank_0(std::vector<model::result>& results, const std::vector<membership>& members) const {
    const system::communicator& world = job_->world();
    const auto first_participant = static_cast<int>(
        std::find_if(members.begin(), members.end(), [](membership m) { return m.group >= 0; }) -
        members.begin());
    job_->guard().enter(system::phase::idle);
    static_cast<void>(world.await(0, first_participant));
    job_->guard().enter(system::phase::collect);
    if (const auto both = world.split(world.leads() || world.rank() == first_participant ? 0 : -1, 0))
      relay_to_rank_0(*both, results);
  }

  job* job_;
  const std::vector<plan::comparison>* sets_;
  std::vector<comparison_history> histories_;
};

}  // namespace collbench::detail::measure
