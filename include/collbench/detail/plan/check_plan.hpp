// The cases of --check-only: those on which algorithms usually break, smallest first.
#pragma once

#include <collbench/binding/inherit.hpp>
#include <collbench/detail/plan/check_kind.hpp>
#include <collbench/detail/plan/comparison.hpp>
#include <collbench/detail/plan/groups.hpp>
#include <collbench/detail/plan/name_filter.hpp>
#include <collbench/detail/plan/selected_sweep.hpp>
#include <collbench/detail/plan/traffic_choices.hpp>
#include <collbench/detail/registry/schedule_source.hpp>
#include <collbench/detail/util/figures.hpp>
#include <collbench/detail/util/shell.hpp>
#include <collbench/topology/world.hpp>
#include <set>

namespace collbench::detail::plan {

/// 0, 1, those around the rank count, primes, and those around powers of two, up to past the usual eager
/// limits and chunk sizes.
inline std::vector<std::size_t> awkward_counts(const registry::collective_spec& collective, int ranks) {
  const auto n = static_cast<std::size_t>(ranks);
  std::set<std::size_t> counts{0, 1, 2, 3, n / 2, n - 1, n, n + 1, 2 * n + 1, 7, 13, 127, 1009, 16411};
  for (const std::size_t power : {16U, 1024U}) counts.insert({power - 1, power, power + 1});
  counts.insert(collective.block_per_rank ? std::max<std::size_t>(262147 / n, 1) : 262147);
  return {counts.begin(), counts.end()};
}

/// One contender's checks for one group size, type, operator and traffic pattern. They end at the first
/// fault.
struct check_series {
  comparison common;                   ///< With that one contender.
  std::vector<planned_check> calls{};  ///< Each takes the place of `common.call` in turn.
  std::shared_ptr<const traffic> pattern{};
  std::string program{};          ///< Empty where there is no command line.
  std::string further_options{};  ///< Those of the run that a repeat needs too.

  [[nodiscard]] const registry::contender& checked() const { return *common.contenders[0].runs; }

  /// The long series of calls are made directly and one by one, without a graph or a group.
  [[nodiscard]] call_options options_for(check_kind kind) const {
    if (kind == check_kind::changing_counts || kind == check_kind::many_calls)
      return {.registered = common.calling.registered, .shift = common.calling.shift};
    call_options calling = common.calling;
    if (kind == check_kind::graph) calling.replays = 1;
    return calling;
  }

  /// The command that runs one of the checks, and no other.
  [[nodiscard]] std::string command_for(const planned_check& planned) const {
    if (program.empty()) return {};
    const shape& call = planned.call;
    std::string counts;
    for (const std::size_t count : planned.counts.empty() ? std::vector{call.count} : planned.counts)
      counts += concat(counts.empty() ? " --counts " : ",", count);
    const registry::collective_spec& collective = *common.collective;
    return concat(
        shell_word(program), " ", shell_word(std::string(collective.name)), " --check-only --ranks ",
        call.ranks, " --group-sizes ", call.ranks, " --conditions ",
        check_kind_names.at(static_cast<std::size_t>(planned.kind)), " --transport ",
        shell_word(checked().transport_name()), " --algorithm ",
        shell_word(registry::names_schedule(checked().algorithm) ? checked().algorithm : checked().label),
        collective.carries_data ? concat(" -d ", info(call.type).name, counts) : "",
        collective.reduces ? concat(" -o ", name_of(call.op)) : "",
        collective.rooted ? concat(" -r ", call.root) : "", " --placement ", name_of(call.place),
        common.inputs ? " --inputs " + shell_word(common.inputs->path.empty() ? common.inputs->name
                                                                              : "file:" + common.inputs->path)
                      : "",
        further_options);
  }
};

/// Plans one group size at a time, because all sizes together have too many cases to hold.
class check_planner {
 public:
  /// Refuses bad options here, so that planning a size cannot fail.
  check_planner(const selection_options& asked, const method_options& method, std::string program, int world)
      : asked_(&asked), method_(&method), program_(std::move(program)), world_(world), filter_(asked.filter) {
    for (const traffic_choice& choice : asked.traffic) make_traffic(choice, world, false);
    require_roots_within(asked.roots, world);
    for (const int ranks : asked.group_sizes) {
      if (ranks > world)
        throw usage_error(concat("--group-sizes: ", ranks, " is more than the job's ",
                                 counted(static_cast<std::size_t>(world), "rank")));
    }
    for (int ranks = 1; ranks <= world; ++ranks) {
      if (asked.group_sizes.empty() || contains(asked.group_sizes, ranks)) group_sizes_.push_back(ranks);
    }
  }

  /// In ascending order.
  [[nodiscard]] const std::vector<int>& group_sizes() const { return group_sizes_; }

  [[nodiscard]] std::vector<check_series> for_ranks(const std::vector<selected_sweep>& sweeps,
                                                    int ranks) const {
    std::vector<check_series> all;
    for (const selected_sweep& sweep : sweeps) {
      const registry::collective_spec& collective = sweep.entry->collective;
      // If the whole world is too small, the cases stay, and are skipped with the reason.
      if (ranks < collective.min_ranks && ranks < world_) continue;
      check_series series{.common = {.collective = &collective,
                                     .topology = registry::specify_topology<topology::world>(),
                                     .binding = registry::specify_binding<binding::inherit>(),
                                     .calling = method_->calling},
                          .program = program_};
      const std::vector<std::shared_ptr<const traffic>> patterns = patterns_for(*sweep.entry, ranks);
      for (const std::shared_ptr<const traffic>& pattern : patterns) {
        series.pattern = pattern;
        series.further_options = concat(further_options(), traffic_option(*sweep.entry, pattern.get()));
        for (const datatype type : sweep.types) {
          for (const reduction op : sweep.operators) {
            series.common.call = {.ranks = ranks, .type = type, .op = op, .traffic = pattern.get()};
            add_series(all, series, sweep, &pattern == &patterns.back());
          }
        }
      }
    }
    return all;
  }

 private:
  static constexpr std::size_t large_count = 10'556'587;

  void add_series(std::vector<check_series>& all, check_series series, const selected_sweep& sweep,
                  bool last_pattern) const {
    for (const registry::contender_ptr& e : sweep.contenders) {
      for (const registry::input_source_ptr& inputs :
           or_else(sweep.inputs, usual_inputs(series.common, *e))) {
        series.common.inputs = inputs;
        add_calls(all.emplace_back(series), e, last_pattern);
      }
    }
  }

  /// A contender may be lossy at some counts only.
  [[nodiscard]] registry::input_source_ptr usual_inputs(const comparison& common,
                                                        const registry::contender& e) const {
    shape call = common.call;
    call.ranks = world_;
    call.traffic = nullptr;
    bool lossy = false;
    for (const std::size_t count : or_asked(*common.collective, {1, 1024, 262144, large_count})) {
      call.count = count;
      lossy = lossy || e.tolerance(call) != 0;
    }
    return default_inputs(*common.collective, call, lossy);
  }

  void add_calls(check_series& series, const registry::contender_ptr& e, bool last_pattern) const {
    series.common.contenders = {{e, e->label, ""}};
    const registry::collective_spec& collective = *series.common.collective;
    shape call = series.common.call;
    const std::vector<int> roots = roots_for(collective, or_else(asked_->roots, every_root), call.ranks);
    if (roots.empty()) return;
    std::size_t turn = 0;
    for (const std::size_t count :
         or_asked(collective, awkward_counts(collective, call.ranks), e->traits().count_multiple)) {
      for (const int root : roots) {
        call.count = count;
        call.root = root;
        // Every root makes a call at every count. Beside root 0, they take turns at the other ways to call.
        const bool its_turn = root == 0 || root == roots[turn % roots.size()];
        const bool thorough = its_turn || !asked_->counts.empty() || roots.size() <= 2;
        for (const placement place : placements_for(collective)) {
          call.place = place;
          add(series, {call, thorough && wants(check_kind::every_way) ? check_kind::every_way
                                                                      : check_kind::one_call});
        }
      }
      ++turn;
    }
    call.root = roots.back();
    if (last_pattern && is_largest_group(series)) add_costly_checks(series, call);
  }

  [[nodiscard]] bool wants(check_kind kind) const {
    return asked_->conditions.empty() || contains(asked_->conditions, static_cast<std::size_t>(kind));
  }

  void add(check_series& series, planned_check planned) const {
    if (!wants(planned.kind)) return;
    planned.asked_for = !asked_->conditions.empty();
    if (!asked_->filter.empty()) {
      comparison one = series.common;
      one.call = planned.call;
      if (!filter_.admits(one.key(series.checked().transport_name(), series.checked().label).full_name()))
        return;
    }
    series.calls.push_back(std::move(planned));
  }

  /// `call` with each of the counts that the contender takes, in the first placement in which it takes any.
  [[nodiscard]] std::vector<shape> taken(const check_series& series, const shape& call,
                                         const std::vector<std::size_t>& usual) const {
    comparison one = series.common;
    one.call = call;
    std::vector<shape> found;
    for (const placement place : placements_for(*one.collective)) {
      one.call.place = place;
      for (const std::size_t count :
           or_asked(*one.collective, usual, series.checked().traits().count_multiple)) {
        one.call.count = count;
        if (one.refusal(series.checked()).empty()) found.push_back(one.call);
      }
      if (!found.empty()) break;
    }
    return found;
  }

  /// Whether the contender runs on no more ranks than these. For most, that is so in the whole world alone.
  [[nodiscard]] bool is_largest_group(const check_series& series) const {
    shape call = series.common.call;
    call.traffic = nullptr;
    for (auto size = group_sizes_.rbegin(); size != group_sizes_.rend() && *size > series.common.call.ranks;
         ++size) {
      call.ranks = *size;
      if (!taken(series, call, small_counts(*series.common.collective, call.ranks)).empty()) return false;
    }
    return true;
  }

  /// With --counts, they try no other count, and those that take much longer than a case run only if
  /// --conditions names them.
  void add_costly_checks(check_series& series, const shape& call) const {
    const algorithm_traits traits = series.checked().traits();
    // Sizes far apart lay a state out differently. Close ones overlap where the call before reads last.
    const std::vector<shape> changing = taken(series, call, {1, 64, 1009, 1024, 4032, 4096, 32704, 32768});
    if (traits.serves_smaller_counts && changing.size() > 1) {
      planned_check planned{changing.back(), check_kind::changing_counts};
      for (const shape& one : changing) planned.counts.push_back(one.count);
      add(series, std::move(planned));
    }
    const registry::collective_spec& collective = *series.common.collective;
    if (collective.carries_data && collective.expected != nullptr) {
      const check_kind kind = series.common.inputs ? check_kind::same_bits : check_kind::values;
      // Together they reach the methods for small, middling and large messages.
      const std::size_t largest = awkward_counts(collective, call.ranks).back();
      for (const shape& one : taken(series, call, {127, 1009, 16411, largest})) add(series, {one, kind});
    }
    if (asked_->counts.empty() || !asked_->conditions.empty()) {
      if (collective.carries_data) add_large_count(series, call);
      const std::vector<shape> small =
          taken(series, call, small_counts(*series.common.collective, call.ranks));
      if (!small.empty()) add(series, {small.front(), check_kind::many_calls});
    }
    if (!series.checked().transport.captures || !traits.capturable || method_->calling.replays != 0) return;
    for (const shape& one : taken(series, call, {64, 1009, 262144})) add(series, {one, check_kind::graph});
  }

  /// An odd count, or a round one for a contender that takes no other. If it takes neither, it says why.
  void add_large_count(check_series& series, shape call) const {
    const registry::collective_spec& collective = *series.common.collective;
    const auto ranks = static_cast<std::size_t>(call.ranks);
    const std::size_t odd = (large_count / (collective.block_per_rank ? ranks : 1)) | 1U;
    const std::vector<shape> large = taken(series, call, {odd, round_up(odd, 128 * ranks)});
    call.count = large.empty() ? collective.in_whole_rows(odd) : large.front().count;
    for (const placement place : placements_for(collective)) {
      call.place = place;
      add(series, {call, check_kind::large_count});
    }
  }

  static std::vector<std::size_t> small_counts(const registry::collective_spec& collective, int ranks) {
    if (collective.row_width != 1) return {1, static_cast<std::size_t>(ranks), 16};
    return {16, 1024, 16 * static_cast<std::size_t>(ranks), 1024 * static_cast<std::size_t>(ranks)};
  }

  /// Those of --counts, or else the `usual` ones in whole rows. They ascend, and differ.
  [[nodiscard]] std::vector<std::size_t> or_asked(const registry::collective_spec& collective,
                                                  const std::vector<std::size_t>& usual,
                                                  std::size_t multiple = 1) const {
    if (!collective.carries_data) return {0};
    std::set<std::size_t> counts(asked_->counts.begin(), asked_->counts.end());
    for (const std::size_t count : usual) {
      if (asked_->counts.empty()) counts.insert(round_up(collective.in_whole_rows(count), multiple));
    }
    return {counts.begin(), counts.end()};
  }

  [[nodiscard]] std::vector<placement> placements_for(const registry::collective_spec& collective) const {
    std::vector<placement> placements = or_else(asked_->placements, placement::out);
    if (asked_->placements.empty() && collective.has_in_place) placements.push_back(placement::in);
    return placements;
  }

  /// A file's matrix, like a grid with given sides, fits only the whole world.
  [[nodiscard]] std::vector<std::shared_ptr<const traffic>> patterns_for(const registry::registration& entry,
                                                                         int ranks) const {
    if (!entry.collective.uneven) return {nullptr};
    const block_for division = entry.collective.division;
    const bool on_graph = division == block_for::neighbour;
    std::vector<std::shared_ptr<const traffic>> patterns;
    for (const traffic_choice& choice :
         traffic_for(entry, *asked_,
                     {on_graph ? "torus:1d" : "uniform", on_graph ? "grid:2d" : "skewed", "distance"})) {
      if (fixes_ranks(choice) && ranks != world_) continue;
      std::shared_ptr<const traffic> pattern = make_traffic(choice, ranks, true, division);
      if (!pattern || !pattern->empty()) patterns.push_back(std::move(pattern));
    }
    return patterns;
  }

  [[nodiscard]] std::string further_options() const {
    const call_options& calling = method_->calling;
    return concat(method_->seed == method_options{}.seed ? "" : concat(" --seed ", method_->seed),
                  method_->share_gpus ? " --share-gpus" : "",
                  calling.replays == 0 ? "" : concat(" -G ", calling.replays),
                  calling.together == 1 ? "" : concat(" -m ", calling.together),
                  calling.registered == buffer_registration::none
                      ? ""
                      : concat(" -R ", static_cast<int>(calling.registered)),
                  calling.shift == 0 ? "" : concat(" -u ", calling.shift));
  }

  [[nodiscard]] std::string traffic_option(const registry::registration& entry,
                                           const traffic* pattern) const {
    if (!entry.collective.uneven) return {};
    const std::string name = pattern == nullptr ? "uniform" : pattern->name();
    // --traffic cannot name a pattern of the program's own.
    if (asked_->traffic.empty() && !entry.traffic.empty())
      return " --benchmark_filter=" +
             shell_word(literal_pattern(concat("/traffic:", join(split(name, '/'), "|"), "/")));
    for (const traffic_choice& choice : asked_->traffic) {
      if (!choice.path.empty() && name_of(choice) == name)
        return " --traffic " + shell_word("file:" + choice.path);
    }
    return " --traffic " + shell_word(name);
  }

  const selection_options* asked_;
  const method_options* method_;
  std::string program_;
  int world_;
  name_filter filter_;
  std::vector<int> group_sizes_;
};

}  // namespace collbench::detail::plan
