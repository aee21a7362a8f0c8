// Only rank 0 runs Google Benchmark, whose flags could otherwise make ranks disagree. It names the next
// set, and the other ranks follow.
#pragma once

#include <collbench/platform/affinity.hpp>
#include <collbench/runner/measurement.hpp>
#include <collbench/runner/plan.hpp>

namespace collbench::detail {

class protocol {
 public:
  protocol(stage& on, const plan& cases) : stage_(&on), plan_(&cases), histories_(cases.sets.size()) {}

  /// On rank 0: measures the next repetition of a set.
  std::vector<result> command(std::size_t set) {
    announce(static_cast<long long>(set));
    std::vector<result> results = perform(set);
    stage_->guard.enter(phase::elsewhere);
    return results;
  }

  /// On rank 0: lets the others go, with the job's exit status.
  void dismiss(exit_status status) { announce(-1 - static_cast<long long>(status)); }

  /// On the other ranks: until they are dismissed.
  exit_status serve() {
    for (;;) {
      stage_->guard.enter(phase::idle);
      const long long order = stage_->control.world().await(0);
      if (order < 0) return static_cast<exit_status>(-1 - order);
      perform(static_cast<std::size_t>(order));
    }
  }

 private:
  void announce(long long order) {
    stage_->guard.enter(phase::collect);
    static_cast<void>(stage_->control.world().await(order));
  }

  std::vector<result> perform(std::size_t index) {
    const comparison_set& set = plan_->sets[index];
    const control_plane& control = stage_->control;
    watchdog& guard = stage_->guard;
    std::vector<std::string> names;
    names.reserve(set.members.size());
    for (const member& m : set.members) names.push_back(m.full_name());
    guard.begin_case(std::move(names), stage_->o.hang_after(set.bytes()));

    const std::vector<std::string> cpus = guard.or_end_job([&] { return bind(set.binding); });
    team& ranks = stage_->team_for(std::string(set.topology.name),
                                   set.topology.place(control.job(), control.world().rank()));
    std::vector<result> results;
    if (ranks.everyone) {
      set_history& history = histories_[index];
      history.standings.resize(set.members.size());
      const auto repetition =
          guard.or_end_job([&] { return std::make_unique<measurement>(*stage_, ranks, set, history); });
      results = guard.or_end_job([&] { return repetition->run(); });
      ++history.repetitions;
    }
    if (std::exchange(moved_, false)) move_to(control.inherited_cpus());
    for (result& r : results) r.cpus = cpus;
    return results;
  }

  /// Applies the binding, and returns on rank 0 each rank's CPUs as read back, if any rank had to move.
  std::vector<std::string> bind(const binding_spec& binding) {
    const control_plane& control = stage_->control;
    cpu_list wanted = binding.cpus(control.this_node(), control.host().rank());
    std::sort(wanted.begin(), wanted.end());
    moved_ = wanted != control.inherited_cpus();
    if (control.world().largest(moved_ ? 1 : 0).value == 0) return {};
    const cpu_list got = move_to(wanted);
    if (got != wanted) {
      throw error(concat("binding ", binding.name, " asks for CPUs ", number_ranges(wanted),
                         ", but the system gave ", number_ranges(got)));
    }
    return control.world().gather_text(number_ranges(got));
  }

  stage* stage_;
  const plan* plan_;
  std::vector<set_history> histories_;
  bool moved_ = false;
};

}  // namespace collbench::detail
