// Plans from command lines, without ranks.
#pragma once

#include <collbench/collbench.hpp>
#include <collbench/detail/app/command_line.hpp>
#include <collbench/detail/plan/planner.hpp>
#include <collbench/transport/mpi.hpp>

namespace collbench::detail {

template <collective C>
sweep<mpi, C> enter(registry::registration_list& entries) {
  return registry::add_to<mpi, C, topology::world, binding::inherit>(entries);
}

inline const registry::registration_list& usual_entries() {
  static const registry::registration_list entries = [] {
    registry::registration_list all;
    enter<all_reduce<>>(all);
    enter<all_gather<>>(all);
    enter<broadcast<>>(all);
    return all;
  }();
  return entries;
}

inline plan::options options_for(const std::string& arguments,
                                 const registry::registration_list& entries = usual_entries()) {
  return app::parse_command_line(entries, split("collbench " + arguments, ' '));
}

inline plan::run_plan plan_for(const std::string& arguments, int ranks = 2,
                               const registry::registration_list& entries = usual_entries()) {
  const plan::options o = options_for(arguments, entries);
  const plan::sweep_selection chosen = plan::select_sweeps(entries, o.selection, o.arguments);
  plan::machines_by_binding machines;
  for (const plan::selected_sweep& sweep : chosen.sweeps) {
    for (const registry::binding_spec& binding : sweep.bindings)
      machines[binding.name].host_of_rank.resize(static_cast<std::size_t>(ranks));
  }
  return plan::planner(o.selection, o.method.calling).make(entries, chosen, machines);
}

inline std::vector<std::string> labels_in(const plan::run_plan& p) {
  std::vector<std::string> found;
  for (const plan::planned_contender& m : p.comparisons.at(0).contenders) found.push_back(m.label);
  return found;
}

}  // namespace collbench::detail
