// From a workload and the options to the comparison of its step.
#pragma once

#include <collbench/detail/plan/name_filter.hpp>
#include <collbench/detail/plan/run_plan.hpp>
#include <collbench/detail/plan/selection.hpp>
#include <collbench/detail/plan/step.hpp>
#include <collbench/detail/plan/workload_file.hpp>

namespace collbench::detail::plan {

/// Each is also measured alone.
inline constexpr std::size_t most_distinct_calls = 2000;

/// Groups of `ranks` whose members are `stride` apart.
struct strided_groups {
  int ranks = 1;
  int stride = 1;

  [[nodiscard]] std::string name() const {
    return concat("groups of ", ranks, stride == 1 ? "" : concat(" with stride ", stride));
  }
  [[nodiscard]] membership place(const machine& /*job*/, int rank) const {
    return {rank / (ranks * stride) * stride + rank % stride, rank};
  }
};

class step_planner {
 public:
  step_planner(const registry::registration_list& entries, const selection_options& asked, int job_ranks)
      : entries_(&entries),
        asked_(&asked),
        job_ranks_(job_ranks),
        file_(asked.workload.path, asked.workload.text) {
    if (!file_.unread_columns.empty())
      plan_.notes.push_back(concat(asked.workload.path, ": these columns mean nothing to collbench: ",
                                   as_one_line(join(file_.unread_columns))));
    find_distinct_calls();
    select_contenders();
  }

  /// For their bindings.
  [[nodiscard]] const sweep_selection& sweeps() const { return selected_; }

  [[nodiscard]] run_plan make() && {
    for (const registry::binding_spec& binding : selected_.sweeps.front().bindings) add_comparison(binding);
    return std::move(plan_);
  }

 private:
  /// One transport with the algorithms of one label, for whatever collectives have one.
  struct step_contender {
    std::string label;
    std::vector<selected_sweep> sweeps;  ///< Each with one contender.

    [[nodiscard]] const registry::contender_ptr& any() const { return sweeps.front().contenders.front(); }
  };

  void find_distinct_calls() {
    std::vector<std::size_t> call_of_row;
    call_of_row.reserve(file_.rows.size());
    for (const workload_row& row : file_.rows) {
      try {
        call_of_row.push_back(row.count == 0 ? SIZE_MAX : distinct_call_of(row));
      } catch (const usage_error& e) {
        throw file_.fault(row.line, e.what());
      }
    }
    for (const std::size_t row : file_.order) {
      if (call_of_row[row] == SIZE_MAX) continue;
      distinct_call& call = step_.calls[step_.order.emplace_back(call_of_row[row])];
      ++call.times;
      bytes_ += call.alone.bytes();
      if (bytes_ > largest_size)
        throw usage_error(concat("the step moves more than the limit of ", format_size(largest_size)));
    }
    if (step_.order.empty()) throw usage_error(asked_->workload.path + " has only calls of 0 bytes");
    if (const std::size_t empty = file_.order.size() - step_.order.size(); empty != 0)
      plan_.notes.push_back(concat("left out ", counted(empty, "call"), " of 0 bytes"));
  }

  /// SIZE_MAX for a call that moves nothing.
  std::size_t distinct_call_of(const workload_row& row) {
    const auto [known, added] = call_by_arguments_.try_emplace(
        concat(row.collective, " ", row.bytes, " ", info(row.type).name, " ", name_of(row.op), " ", row.ranks,
               " ", row.stride, " ", row.root, " ", name_of(row.place)),
        SIZE_MAX);
    if (!added) return known->second;
    comparison alone = call_in(row);
    if (alone.collective->has_sizes && row.bytes == 0) return SIZE_MAX;
    // Rows that differ can still give one call, once they are scaled.
    const auto [same, is_new] = call_by_arguments_.try_emplace(alone.key("", "").name(), step_.calls.size());
    if (is_new) step_.calls.push_back({std::move(alone)});
    if (step_.calls.size() > most_distinct_calls)
      throw usage_error(concat("the step has more than ", most_distinct_calls,
                               " different calls; round their sizes, so that more are alike"));
    return known->second = same->second;
  }

  comparison call_in(const workload_row& row) {
    const std::vector<std::string> names = registry::collective_names(*entries_);
    std::string name;
    try {
      name = collectives_called(row.collective, *entries_).front();
    } catch (const usage_error& e) {
      throw usage_error(concat(e.what(), ". COLLBENCH_ALL(TRANSPORT) gives a program all of collbench's"));
    }
    if (same_name(row.collective, "all")) throw unknown_name("collective", row.collective, names);
    add_once(collectives_, name);
    comparison alone{.mode = registry::timing::pipelined};
    for (const auto& entry : *entries_) {
      if (alone.collective == nullptr && entry->collective.name == name)
        alone.collective = &entry->collective;
    }
    if (alone.collective == nullptr || alone.collective->reference != nullptr || !alone.collective->checked)
      throw usage_error(concat("a step is checked on exact inputs, which ", name, " does not have"));
    const registry::collective_spec& collective = *alone.collective;
    const strided_groups groups = groups_for(row);
    alone.topology = groups.ranks == job_ranks_ ? registry::specify_topology(topology::world{})
                                                : registry::specify_topology(groups);
    if (collective.rooted && row.root >= (row.ranks == 0 ? job_ranks_ : row.ranks))
      throw usage_error(concat("the group has no rank ", row.root, " to be the root"));
    alone.call = {.ranks = groups.ranks,
                  .root = collective.rooted ? row.root % groups.ranks : 0,
                  .type = collective.carries_data ? or_else(asked_->types, row.type).front() : datatype::u8,
                  .op = collective.reduces ? row.op : reduction::none,
                  .place = collective.has_in_place ? row.place : placement::out};
    if (collective.has_sizes) alone.call.count = count_for(row, alone);
    return alone;
  }

  static int largest_divisor(int of, int at_most) {
    int divisor = std::min(of, at_most);
    while (of % divisor != 0) --divisor;
    return divisor;
  }

  strided_groups groups_for(const workload_row& row) {
    const int ranks = row.ranks == 0 ? job_ranks_ : row.ranks;
    const int stride = ranks == 1 ? 1 : row.stride;
    const int fitting = largest_divisor(job_ranks_, ranks);
    const strided_groups groups{fitting, fitting == 1 ? 1 : largest_divisor(job_ranks_ / fitting, stride)};
    if (groups.ranks == ranks && groups.stride == stride) return groups;
    const std::string recorded = strided_groups{ranks, stride}.name();
    if (!asked_->workload.fits_groups)
      throw usage_error(concat(recorded, " need a multiple of ", 1LL * ranks * stride,
                               " ranks, and the job has ", job_ranks_, "; --fit-groups makes them smaller"));
    add_once(plan_.notes, concat(recorded, " run as ", groups.name()));
    add_once(fitted_, concat(ranks, stride == 1 ? "" : concat("x", stride), "to", groups.ranks,
                             groups.stride == 1 ? "" : concat("x", groups.stride)));
    return groups;
  }

  /// It is rounded up, so that no call is lost.
  std::size_t count_for(const workload_row& row, const comparison& alone) {
    const std::size_t blocks =
        alone.collective->block_per_rank ? static_cast<std::size_t>(alone.call.ranks) : 1;
    const std::size_t shrink = asked_->workload.shrink;
    std::size_t block = divide_up(row.bytes, blocks * shrink);
    // Scaling must not take the alignment that libraries' fast paths need from a call that had it.
    const bool scaled = shrink != 1 || (blocks != 1 && row.ranks != 0 && row.ranks != alone.call.ranks);
    if (scaled && block > 16) block = round_up(block, 16);
    const std::size_t count = round_up(divide_up(block, alone.call.width()), alone.collective->row_width);
    if (!scaled && count * blocks * alone.call.width() != row.bytes)
      add_once(plan_.notes, concat(alone.collective->name, ": some sizes were rounded up to whole elements"));
    return count;
  }

  /// One item of --algorithm at a time, so that their order holds whichever collectives lack them.
  void select_contenders() {
    selection_options narrowed = *asked_;
    narrowed.collectives = collectives_;
    narrowed.types.clear();
    std::vector<std::string> items;
    for (const std::string& item : or_else<std::string>(asked_->algorithms, "")) {
      if (!item.empty()) narrowed.algorithms = {item};
      items.push_back(item);
      const auto appearance = static_cast<std::size_t>(std::count(items.begin(), items.end(), item));
      selected_ = selector(*entries_, narrowed).select();
      // The sweeps that list their algorithms name the baseline.
      for (const bool listed : {true, false}) {
        for (const selected_sweep& sweep : selected_.sweeps) {
          if (sweep.entry->chosen.empty() != listed) add_contenders(sweep, appearance);
        }
      }
    }
    if (contenders_.empty())
      throw usage_error("the options leave no transport for the workload's collectives");
  }

  void add_contenders(const selected_sweep& sweep, std::size_t appearance) {
    for (const registry::contender_ptr& e : sweep.contenders) {
      const std::string label = numbered_name(e->label, appearance);
      step_contender* same = nullptr;
      for (step_contender& known : contenders_) {
        if (known.label == label && known.any()->transport_name() == e->transport_name()) same = &known;
      }
      if (same == nullptr) same = &contenders_.emplace_back(step_contender{label, {}});
      same->sweeps.push_back({.entry = sweep.entry, .contenders = {e}});
    }
  }

  static bool has_call(const registry::registration& entry, const comparison& alone) {
    const registry::collective_spec& c = entry.collective;
    return c.name == alone.collective->name &&
           (!c.carries_data || c.type.value_or(alone.call.type) == alone.call.type) &&
           (!c.reduces || c.op.value_or(alone.call.op) == alone.call.op);
  }

  /// Null if it has none that takes the call. If it has one that refuses, `refusal` gets the reason.
  static registry::contender_ptr own_algorithm(const step_contender& of, const comparison& alone,
                                               std::string& refusal) {
    for (const selected_sweep& sweep : of.sweeps) {
      if (!has_call(*sweep.entry, alone)) continue;
      const registry::contender_ptr& e = sweep.contenders.front();
      refusal = alone.refusal(*e);
      if (refusal.empty() || e->tolerance(alone.call) != 0) return e;
    }
    return nullptr;
  }

  /// The first algorithm that the contender's transport offers for the call, which is native if it has one.
  registry::contender_ptr default_algorithm(const step_contender& of, const comparison& alone,
                                            std::string& refusal) const {
    for (const auto& entry : *entries_) {
      if (entry->transport != &of.any()->transport || !has_call(*entry, alone)) continue;
      for (const registry::contender_ptr& e : algorithm_names(*entries_, *entry).named(entry->offered)) {
        const std::string reason = alone.refusal(*e);
        if (refusal.empty()) refusal = reason;
        if (!reason.empty()) continue;
        const std::shared_ptr<registry::contender> configured = e->copy();
        configured->options = of.any()->options;
        return configured;
      }
    }
    if (refusal.empty()) refusal = "the program does not register it on this transport";
    return nullptr;
  }

  /// Gives each call the contender's algorithm for it. Otherwise it changes nothing, and says why.
  std::string add_to_step(const step_contender& contender, workload_step& step) {
    std::vector<planned_contender> algorithms;
    std::vector<std::string> stand_ins;
    std::vector<std::string> lacking;
    std::vector<std::string> refusals;
    std::size_t replaced = 0;
    for (const distinct_call& call : step.calls) {
      std::string refusal;
      registry::contender_ptr e = own_algorithm(contender, call.alone, refusal);
      std::string label = contender.label;
      if (!e) {
        if (!refusal.empty()) add_once(refusals, concat(call.alone.subject(), ": ", refusal));
        e = default_algorithm(contender, call.alone, refusal);
        if (!e)
          return concat(
              "nothing can run ", call.description(), ": ", refusal,
              is_narrow_float(call.alone.call.type) ? "; -d f32 sends the same bytes as floats" : "");
        label = e->label;
        add_once(stand_ins, label);
        add_once(lacking, std::string(call.alone.collective->name));
        replaced += call.times;
      }
      if (e->tolerance(call.alone.call) != 0) return "it is lossy, and a step is checked on exact inputs";
      algorithms.push_back({e, label, call.alone.key(e->transport_name(), label).name()});
    }
    if (replaced == step.order.size())
      return concat("it takes none of the step's calls", refusals.empty() ? "" : "; " + refusals.front());
    for (const std::string& refusal : refusals)
      add_once(plan_.notes, concat(contender.label, " leaves calls to the default; ", refusal));
    for (std::size_t k = 0; k < algorithms.size(); ++k) add_algorithm(step.calls[k], algorithms[k]);
    step.stand_ins.push_back(replaced == 0 ? ""
                                           : concat(join(stand_ins, " or "), " for ", join(lacking), " (",
                                                    replaced, " of ", step.order.size(), " calls)"));
    return {};
  }

  static void add_algorithm(distinct_call& call, const planned_contender& algorithm) {
    std::vector<planned_contender>& known = call.alone.contenders;
    std::size_t at = 0;
    while (at < known.size() && known[at].name != algorithm.name) ++at;
    if (at == known.size()) known.push_back(algorithm);
    call.made_by.push_back(at);
  }

  /// What the case's name says of the step.
  [[nodiscard]] std::vector<std::string> variations() const {
    const workload_options& asked = asked_->workload;
    const std::string file = split(asked.path, '/').back();
    std::vector<std::string> parts{"step:" + as_one_line(file.substr(0, file.rfind('.')))};
    if (!fitted_.empty()) parts.push_back("groups:" + join(fitted_, "+"));
    if (asked.shrink != 1) parts.push_back(concat("shrunk:", asked.shrink));
    if (!asked_->types.empty()) parts.push_back(concat("as:", info(asked_->types.front()).name));
    return parts;
  }

  /// To the output, a step is one call of a collective without a type, whose size is that of all its calls.
  static const registry::collective_spec* whole_step() {
    static const registry::collective_spec spec = [] {
      registry::collective_spec changed = registry::specify<barrier>();
      changed.name = model::step_name;
      return changed;
    }();
    return &spec;
  }

  void add_comparison(const registry::binding_spec& binding) {
    const auto step = std::make_shared<workload_step>(step_);
    for (distinct_call& call : step->calls) call.alone.binding = binding;
    comparison c{.collective = whole_step(),
                 .topology = registry::specify_topology(topology::world{}),
                 .binding = binding,
                 .call = {.count = bytes_, .ranks = job_ranks_, .type = datatype::u8},
                 .mode = registry::timing::pipelined,
                 .table = plan_.comparisons.size(),
                 .step = step,
                 .step_variations = variations()};
    const name_filter filter(asked_->filter);
    for (const step_contender& each : contenders_) {
      const planned_contender planned{each.any(), each.label,
                                      c.key(each.any()->transport_name(), each.label).name()};
      if (!filter.admits(planned.full_name())) {
        ++plan_.filtered_out;
      } else if (std::string reason = add_to_step(each, *step); !reason.empty()) {
        plan_.skipped.push_back(skip(c, planned, std::move(reason)));
      } else {
        c.contenders.push_back(planned);
      }
    }
    if (!c.contenders.empty()) plan_.comparisons.push_back(std::move(c));
  }

  const registry::registration_list* entries_;
  const selection_options* asked_;
  int job_ranks_;
  workload_file file_;
  run_plan plan_;
  workload_step step_;  ///< Without contenders.
  std::size_t bytes_ = 0;
  std::map<std::string, std::size_t> call_by_arguments_;
  std::vector<std::string> collectives_;
  std::vector<std::string> fitted_;
  sweep_selection selected_;
  std::vector<step_contender> contenders_;
};

}  // namespace collbench::detail::plan
