// From the selected sweeps to the comparisons that are timed, and the cases that are skipped.
#pragma once

#include <collbench/detail/plan/counts.hpp>
#include <collbench/detail/plan/groups.hpp>
#include <collbench/detail/plan/name_filter.hpp>
#include <collbench/detail/plan/run_plan.hpp>
#include <collbench/detail/plan/selection.hpp>
#include <collbench/detail/plan/sizes.hpp>
#include <collbench/detail/plan/topology_choices.hpp>
#include <collbench/detail/plan/traffic_choices.hpp>
#include <map>

namespace collbench::detail::plan {

/// Where the ranks are under each selected binding, by the binding's name.
using machines_by_binding = std::map<std::string, machine>;

class planner {
 public:
  planner(const selection_options& asked, const call_options& calling)
      : asked_(&asked), calling_(calling), filter_(asked.filter) {}

  /// `entries` has the topologies that --topology can name.
  [[nodiscard]] run_plan make(const registry::registration_list& entries, const sweep_selection& chosen,
                              const machines_by_binding& machines) && {
    plan_.notes = chosen.notes;
    for (const selected_sweep& sweep : chosen.sweeps) {
      for (const registry::binding_spec& binding : sweep.bindings) {
        const machine& ranks = machines.at(binding.name);
        for (const registry::topology_spec& topology : topologies_for(*sweep.entry, *asked_, entries, ranks))
          vary_arguments(sweep, {&sweep.entry->collective, topology, binding}, ranks);
      }
    }
    for (const table& t : tables_) add_comparisons(t);
    if (asked_->pairs_placements) pair_placements();
    return std::move(plan_);
  }

 private:
  /// The algorithm that has each transport and label in a table.
  using label_owners = std::map<std::pair<std::string, std::string>, type_id>;

  struct table_row {
    std::vector<registry::contender_ptr> contenders;
    registry::run_settings settings;
  };

  /// Cases that differ only in size, transport and algorithm.
  struct table {
    comparison common;
    std::map<std::size_t, table_row> rows_by_count{};
  };

  /// Goes through the traffic patterns, types, operators and roots.
  void vary_arguments(const selected_sweep& sweep, comparison common, const machine& job) {
    const bool is_round = !common.topology.tournament.empty();
    // A sweep for each of many rounds would take long, and two sizes show both latency and bandwidth.
    const std::vector<std::size_t> sizes = is_round && !asked_->gives_sizes()
                                               ? std::vector<std::size_t>{32, 4_MiB}
                                               : sizes_for(*sweep.entry, *asked_, plan_.notes);
    const int ranks = is_round ? 2 : group_size(common.topology, job);
    require_roots_within(asked_->roots, ranks);
    const std::vector<int> roots = roots_for(*common.collective, or_else(asked_->roots, 0), ranks);
    for (const traffic* pattern : patterns_for(*sweep.entry, ranks)) {
      for (const datatype type : sweep.types) {
        for (const reduction op : sweep.operators) {
          for (const int root : roots) {
            common.call = {.ranks = ranks, .root = root, .type = type, .op = op, .traffic = pattern};
            vary_method(sweep, common, sizes);
          }
        }
      }
    }
  }

  /// Goes through the placements, modes, uses of buffers and arrivals.
  void vary_method(const selected_sweep& sweep, comparison common, const std::vector<std::size_t>& sizes) {
    std::vector placements = or_else(asked_->placements, placement::out);
    if (asked_->placements.empty() && asked_->pairs_placements && common.collective->has_in_place)
      placements.push_back(placement::in);
    common.calling = calling_;
    common.calling.settings = sweep.entry->habits.settings;
    for (const placement place : placements) {
      common.call.place = place;
      for (const registry::timing mode : or_else(asked_->modes, registry::timing::latency)) {
        common.mode = mode;
        common.calling.starts_at_barrier =
            calling_.starts_at_barrier && registry::traits_of(mode).common_start;
        for (const validate::buffer_use use : or_else(asked_->buffers, validate::buffer_use::fresh)) {
          common.buffers = use;
          for (const arrival_pattern& arrival : or_else(asked_->arrivals, {})) {
            common.calling.arrival = arrival;
            vary_clock_and_inputs(sweep, common, sizes);
          }
        }
      }
    }
  }

  void vary_clock_and_inputs(const selected_sweep& sweep, comparison common,
                             const std::vector<std::size_t>& sizes) {
    for (const timed_by clock : or_else(asked_->clocks, timed_by::host)) {
      common.calling.clock = clock;
      for (const registry::input_source_ptr& inputs : or_else(sweep.inputs, {})) {
        common.inputs = inputs;
        add_to_table(common, sizes,
                     registry::traits_of(common.mode).computes ? sweep.overlapping : sweep.contenders);
      }
    }
  }

  std::vector<const traffic*> patterns_for(const registry::registration& entry, int ranks) {
    const registry::collective_spec& collective = entry.collective;
    if (!collective.uneven) return {nullptr};
    std::vector<const traffic*> patterns;
    for (const traffic_choice& choice :
         traffic_for(entry, *asked_, {collective.division == block_for::neighbour ? "torus" : "uniform"})) {
      const traffic* pattern =
          plan_.patterns.emplace_back(make_traffic(choice, ranks, asked_->gives_sizes(), collective.division))
              .get();
      if (pattern != nullptr && pattern->empty()) {
        add_once(plan_.notes,
                 concat(collective.name, ": left out the traffic ", pattern->name(),
                        collective.division == block_for::rank ? ", in which rank 0 sends nothing"
                                                               : ", in which nothing is sent"));
      } else {
        patterns.push_back(pattern);
      }
    }
    if (collective.division == block_for::rank &&
        (patterns.empty() || std::any_of(asked_->traffic.begin(), asked_->traffic.end(), is_grid)))
      add_once(plan_.notes,
               concat(collective.name, " takes its blocks from rank 0's row, and has no grid or torus"));
    return patterns;
  }

  void add_to_table(const comparison& common, const std::vector<std::size_t>& sizes,
                    const std::vector<registry::contender_ptr>& contenders) {
    if (const int late = common.calling.arrival.rank; late >= common.call.ranks)
      throw usage_error(concat("--arrival: there is no rank ", late, " in a group of ", common.call.ranks));
    if (contenders.empty()) return;
    const std::vector<std::size_t> counts =
        counts_for_sizes(*common.collective, common.call, sizes, plan_.notes);
    cases_ += counts.size() * contenders.size();
    if (cases_ > registry::most_cases) throw too_many_cases();
    // Registrations that agree in all but transport and algorithm share a table.
    const auto [known, added] = table_of_.try_emplace(common.key("", "").name(), tables_.size());
    if (added) tables_.emplace_back(table{common}).common.table = known->second;
    for (const std::size_t count : counts) {
      table_row& row = tables_[known->second].rows_by_count[count];
      row.contenders.insert(row.contenders.end(), contenders.begin(), contenders.end());
      row.settings.merge(common.calling.settings);
    }
  }

  /// One for each of the table's sizes.
  void add_comparisons(const table& t) {
    comparison common = t.common;
    for (const auto& [count, row] : t.rows_by_count) {
      common.call.count = count;
      for (const registry::contender_ptr& e : row.contenders) {
        if (asked_->inputs.empty() && !common.inputs)
          common.inputs = default_inputs(*common.collective, common.call, e->tolerance(common.call) != 0);
        if (asked_->modes.empty() && e->transport.memory->pipelined_by_default)
          common.mode = registry::timing::pipelined;
      }
    }
    label_owners owners;
    for (const auto& [count, row] : t.rows_by_count) {
      common.call.count = count;
      common.calling.settings = row.settings;
      add_comparison(common, row.contenders, owners);
    }
  }

  void add_comparison(comparison c, const std::vector<registry::contender_ptr>& contenders,
                      label_owners& owners) {
    label_owners at_this_size;
    for (const registry::contender_ptr& e : contenders) {
      const std::string label = free_label(*e, owners, at_this_size);
      const planned_contender planned{e, label, c.key(e->transport_name(), label).name()};
      if (!filter_.admits(planned.full_name())) {
        ++plan_.filtered_out;
      } else if (std::string reason = c.refusal(*e); !reason.empty()) {
        plan_.skipped.push_back(skip(c, planned, std::move(reason)));
      } else {
        c.contenders.push_back(planned);
      }
    }
    if (!c.contenders.empty()) plan_.comparisons.push_back(std::move(c));
  }

  /// A label stands for one contender at a size, and for one algorithm at all sizes.
  static std::string free_label(const registry::contender& e, label_owners& at_any_size,
                                label_owners& at_this_size) {
    for (std::size_t appearance = 1;; ++appearance) {
      const std::pair key{e.transport_name(), numbered_name(e.label, appearance)};
      if (at_any_size.try_emplace(key, e.type).first->second == e.type &&
          at_this_size.try_emplace(key, e.type).second)
        return key.second;
    }
  }

  /// In nccl-tests' table a size's two placements share a line, so one runs right after the other.
  void pair_placements() {
    std::map<std::string, std::size_t> line_of;
    std::vector<std::vector<comparison>> lines;
    for (comparison& c : std::exchange(plan_.comparisons, {})) {
      comparison either = c;
      either.call.place = placement::out;
      const auto [entry, added] = line_of.try_emplace(either.key("", "").name(), lines.size());
      if (added) lines.emplace_back();
      lines[entry->second].push_back(std::move(c));
    }
    for (const std::vector<comparison>& line : lines)
      plan_.comparisons.insert(plan_.comparisons.end(), line.begin(), line.end());
  }

  const selection_options* asked_;
  call_options calling_;
  name_filter filter_;
  run_plan plan_;
  std::vector<table> tables_;
  std::map<std::string, std::size_t> table_of_;
  std::size_t cases_ = 0;
};

}  // namespace collbench::detail::plan
