// Selects and plans on every rank. A refusal on one rank becomes a refusal on all.
#pragma once

#include <collbench/detail/app/agreement.hpp>
#include <collbench/detail/measure/job.hpp>
#include <collbench/detail/plan/planner.hpp>
#include <collbench/detail/plan/step_planner.hpp>

namespace collbench::detail::app {

inline plan::sweep_selection select_on_ranks(const system::control_plane& control,
                                             const registry::registration_list& entries,
                                             const plan::options& o) {
  plan::sweep_selection chosen;
  control.together([&] { chosen = plan::select_sweeps(entries, o.selection, o.arguments); });
  return chosen;
}

/// A topology groups the ranks by where a binding puts them, so the bindings come before the plan.
inline plan::machines_by_binding prepare_bindings(measure::job& on, const plan::sweep_selection& chosen) {
  std::vector<const registry::binding_spec*> bindings;
  std::vector<std::string> names;
  const registry::transport_spec* on_gpus = nullptr;
  for (const plan::selected_sweep& sweep : chosen.sweeps) {
    if (sweep.entry->transport->memory->on_gpu()) on_gpus = sweep.entry->transport;
    for (const registry::binding_spec& binding : sweep.bindings) {
      if (!contains(names, binding.name)) bindings.push_back(&binding);
      add_once(names, binding.name);
    }
  }
  require_same_cases(on.control(), names);
  plan::machines_by_binding machines;
  for (const registry::binding_spec* binding : bindings) {
    on.prepare_binding(*binding, on_gpus);
    machines.emplace(binding->name, on.placing_of(*binding).job);
  }
  return machines;
}

inline plan::run_plan plan_step_on_ranks(measure::job& on, const registry::registration_list& entries,
                                         const plan::options& o) {
  std::optional<plan::step_planner> planner;
  plan::sweep_selection chosen;
  on.control().together([&] { chosen = planner.emplace(entries, o.selection, on.world().size()).sweeps(); });
  prepare_bindings(on, chosen);
  plan::run_plan planned;
  on.control().together([&] {
    if (planner) planned = std::move(*planner).make();
  });
  return planned;
}

inline plan::run_plan plan_sweeps_on_ranks(measure::job& on, const registry::registration_list& entries,
                                           const plan::options& o) {
  const plan::sweep_selection chosen = select_on_ranks(on.control(), entries, o);
  const plan::machines_by_binding machines = prepare_bindings(on, chosen);
  plan::run_plan planned;
  on.control().together(
      [&] { planned = plan::planner(o.selection, o.method.calling).make(entries, chosen, machines); });
  return planned;
}

inline plan::run_plan plan_on_ranks(measure::job& on, const registry::registration_list& entries,
                                    const plan::options& o) {
  plan::run_plan planned = o.selection.workload.path.empty() ? plan_sweeps_on_ranks(on, entries, o)
                                                             : plan_step_on_ranks(on, entries, o);
  std::vector<std::string> names;
  for (const plan::comparison& c : planned.comparisons) {
    for (const plan::planned_contender& each : c.contenders) names.push_back(each.name);
  }
  require_same_cases(on.control(), names);
  return planned;
}

}  // namespace collbench::detail::app
