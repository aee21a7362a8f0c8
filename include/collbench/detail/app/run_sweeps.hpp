// A timed run on a job: plan, measure, output.
#pragma once

#include <collbench/detail/app/benchmark_bridge.hpp>
#include <collbench/detail/app/plan_on_ranks.hpp>
#include <collbench/detail/app/run_profile.hpp>
#include <collbench/detail/measure/survey.hpp>
#include <collbench/detail/plan/repeat_command.hpp>
#include <collbench/detail/system/terminal.hpp>

namespace collbench::detail::app {

inline void require_safe_outputs(const plan::options& o) {
  detail::require_safe_outputs(
      {{o.benchmark.out, o.method.check_only ? file_kind::document : kind_of_format(o.benchmark.out_format)},
       {o.output.samples_path, file_kind::samples},
       {o.output.timeline_path, file_kind::timeline},
       {o.output.csv_path, file_kind::rows}},
      o.selection.files());
}

/// `on` was made from `o.method`. Rank 0 leads through Google Benchmark, and the others follow it.
inline exit_status run_sweeps(measure::job& on, const registry::registration_list& entries, plan::options& o,
                              bool launched) {
  const system::control_plane& control = on.control();
  const system::communicator& world = control.world();
  share_inputs_of_rank_0(control, o);
  const plan::run_plan cases = plan_on_ranks(on, entries, o);
  const bool on_terminal = world.leads() && system::output_reaches_terminal(launched);
  control.together([&] {
    if (!world.leads()) return;
    initialise_benchmark(o, on_terminal);
    require_safe_outputs(o);
  });
  std::vector<const registry::contender*> contenders;
  for (const plan::comparison& compared : cases.comparisons) {
    for (const plan::planned_contender& m : compared.contenders) {
      if (!o.benchmark.list) contenders.push_back(m.runs.get());
    }
  }

  output::outputs out(cases, {o.method, o.output, o.benchmark}, on_terminal);
  const auto advise = [&](const std::string& failure) {
    if (!failure.empty()) std::fputs(plan::repeat_advice(o, world.size(), cases, failure).c_str(), stderr);
  };
  const auto save = [&](exit_status status, const std::string& reason) {
    if (!world.leads()) return;
    out.abandon(status, reason);
    advise(reason);
  };
  return on.watched(save, [&] {
    model::job_facts facts = measure::survey(on, o, contenders, !o.benchmark.list);
    facts.optimised =
        std::all_of(entries.begin(), entries.end(), [](const auto& entry) { return entry->optimised; });
    measure::protocol ranks(on, cases.comparisons, o.benchmark);
    if (!world.leads()) return ranks.serve();
    const exit_status status = on.guard().or_end_job([&] {
      return o.method.profiles ? run_profile(cases, ranks)
                               : benchmark_bridge(cases, o, facts, ranks, out, on.guard()).run();
    });
    advise(out.first_wrong());
    ranks.dismiss(status);
    return status;
  });
}

}  // namespace collbench::detail::app
