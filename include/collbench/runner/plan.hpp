// From registrations and options to the cases of a run. Every rank makes the same plan.
#pragma once

#include <collbench/results/result.hpp>
#include <collbench/runner/comparison_set.hpp>
#include <collbench/runner/groups.hpp>
#include <collbench/runner/name_filter.hpp>
#include <collbench/runner/selection.hpp>
#include <collbench/runner/sizes.hpp>
#include <map>
#include <range/v3/view/cartesian_product.hpp>

namespace collbench::detail {

struct plan {
  std::vector<comparison_set> sets;
  std::vector<skipped_case> skipped;
  std::vector<std::string> notes;
  std::size_t filtered_out = 0;
};

inline skipped_case skip(const comparison_set& set, const member& m, std::string reason) {
  return {.name = m.full_name(),
          .family = concat(set.subject(" "), ", ", m.runs->transport.name, " ", m.label,
                           set.call.in_place() ? ", in place" : ""),
          .bytes = set.bytes(),
          .reason = std::move(reason)};
}

template <class T>
std::vector<T> or_else(const std::vector<T>& asked, T usual) {
  return asked.empty() ? std::vector{usual} : asked;
}

class planner {
 public:
  planner(const options& o, const machine& job) : o_(&o), job_(&job), filter_(o.benchmark.filter) {}

  plan make(const registry& entries) {
    for (const selected& s : selector(entries, *o_, plan_.notes).select()) add(s);
    for (std::size_t index = 0; index < tables_.size(); ++index) {
      const auto& entrants = tables_[index].entrants_by_count;
      const bool on_gpu = std::any_of(entrants.begin(), entrants.end(), [](const auto& row) {
        return std::any_of(row.second.begin(), row.second.end(),
                           [](const entrant_ptr& e) { return e->transport.memory->pipelined_by_default; });
      });
      comparison_set set = tables_[index].sets;
      set.table = index;
      if (o_->modes.empty() && on_gpu) set.mode = timing::pipelined;
      for (const auto& [count, row] : entrants) {
        set.call.count = count;
        admit(set, row);
      }
    }
    return std::move(plan_);
  }

 private:
  struct table {
    comparison_set sets;  ///< What they have in common.
    std::map<std::size_t, std::vector<entrant_ptr>> entrants_by_count;
  };

  void add(const selected& s) {
    const collective_spec& collective = s.entry->collective;
    const std::vector<std::size_t> sizes = sizes_for(*s.entry, *o_, plan_.notes);
    const std::vector placements = or_else(o_->placements, placement::out);
    const std::vector modes = or_else(o_->modes, timing::latency);
    const std::vector uses = or_else(o_->buffers, buffer_use::fresh);
    for (const topology_spec& topology : s.topologies) {
      const int ranks = group_size(topology, *job_);
      require_roots_within(*o_, ranks);
      const std::vector<int> roots = roots_for(collective, or_else(o_->roots, 0), ranks);
      for (const auto& [binding, type, op, root, place, mode, use] : ranges::views::cartesian_product(
               s.bindings, s.types, s.operators, roots, placements, modes, uses)) {
        add_sizes({.collective = &collective,
                   .topology = topology,
                   .binding = binding,
                   .call = {.ranks = ranks, .root = root, .type = type, .op = op, .place = place},
                   .mode = mode,
                   .buffers = use},
                  sizes, s.entrants);
      }
    }
  }

  void add_sizes(const comparison_set& sets, const std::vector<std::size_t>& sizes,
                 const std::vector<entrant_ptr>& entrants) {
    if (entrants.empty()) return;
    const std::vector<std::size_t> counts =
        sets.collective->carries_data ? counts_for(sets, sizes) : std::vector<std::size_t>{0};
    cases_ += counts.size() * entrants.size();
    if (cases_ > most_cases) throw too_many_cases();
    // Registrations that agree in all but transport and algorithm land in the same table.
    const auto [known, added] = table_of_.try_emplace(sets.case_name("", ""), tables_.size());
    if (added) tables_.push_back({sets, {}});
    for (const std::size_t count : counts) {
      std::vector<entrant_ptr>& row = tables_[known->second].entrants_by_count[count];
      row.insert(row.end(), entrants.begin(), entrants.end());
    }
  }

  std::vector<std::size_t> counts_for(const comparison_set& sets, std::vector<std::size_t> sizes) {
    std::sort(sizes.begin(), sizes.end());
    std::vector<std::size_t> counts;
    std::vector<std::size_t> empty;
    std::vector<std::size_t> repeated;
    for (const std::size_t size : sizes) {
      if (size > largest_size)
        throw usage_error(
            concat("a size of ", size, " bytes is beyond the limit of ", format_size(largest_size)));
      const std::size_t count = sets.collective->count(size, sets.call.width(), sets.call.ranks);
      if (count == 0) {
        empty.push_back(size);
      } else if (!counts.empty() && counts.back() == count) {
        repeated.push_back(size);
      } else {
        counts.push_back(count);
      }
    }
    note_left_out(sets, empty, "nothing");
    note_left_out(sets, repeated, "an earlier size");
    return counts;
  }

  void note_left_out(const comparison_set& sets, const std::vector<std::size_t>& sizes,
                     std::string_view becomes) {
    if (sizes.empty()) return;
    const std::string which = sizes.size() == 1
                                  ? concat(format_size(sizes[0]), ", which rounds")
                                  : concat(sizes.size(), " sizes from ", format_size(sizes.front()), " to ",
                                           format_size(sizes.back()), ", which round");
    add_once(plan_.notes, concat(sets.collective->name, " ", info(sets.call.type).name, ": left out ", which,
                                 " to ", becomes));
  }

  void admit(comparison_set set, const std::vector<entrant_ptr>& entrants) {
    std::map<std::string, std::size_t> appearances;
    for (const entrant_ptr& e : entrants) {
      const std::size_t appearance = ++appearances[concat(e->transport.name, "/", e->label)];
      const std::string label = appearance == 1 ? e->label : concat(e->label, "#", appearance);
      const member m{e, label, set.case_name(e->transport.name, label)};
      if (!filter_.admits(m.full_name())) {
        ++plan_.filtered_out;
      } else if (std::string reason = set.refusal(*e); !reason.empty()) {
        plan_.skipped.push_back(skip(set, m, std::move(reason)));
      } else {
        set.members.push_back(m);
      }
    }
    if (!set.members.empty()) plan_.sets.push_back(std::move(set));
  }

  const options* o_;
  const machine* job_;
  name_filter filter_;
  plan plan_;
  std::vector<table> tables_;
  std::map<std::string, std::size_t> table_of_;
  std::size_t cases_ = 0;
};

}  // namespace collbench::detail
