// --check-only and collbench::check on a job: plan, check, output.
#pragma once

#include <collbench/detail/app/plan_on_ranks.hpp>
#include <collbench/detail/app/run_sweeps.hpp>
#include <collbench/detail/measure/checker.hpp>
#include <collbench/detail/measure/survey.hpp>
#include <collbench/detail/output/check_summary.hpp>
#include <collbench/detail/output/findings_file.hpp>
#include <collbench/detail/output/header.hpp>

namespace collbench::detail::app {

inline std::string check_header(const model::job_facts& facts, const std::vector<int>& group_sizes,
                                const std::vector<std::string>& notes) {
  const std::string largest = counted(static_cast<std::size_t>(group_sizes.back()), "rank");
  std::string text =
      concat(output::job_header(facts), "Checking on ",
             std::cmp_equal(group_sizes.size(), group_sizes.back()) ? "1 to " + largest
                                                                    : number_ranges(group_sizes) + " ranks",
             "; nothing is timed.\n\n");
  for (const std::string& note : notes) text += concat("note: ", note, "\n");
  return text;
}

/// `on` was made from `o.method`. The summary is the same on every rank.
inline output::check_summary run_checks(measure::job& on, const registry::registration_list& entries,
                                        plan::options& o, bool prints) {
  const system::communicator& world = on.world();
  share_inputs_of_rank_0(on.control(), o);
  const plan::sweep_selection chosen = select_on_ranks(on.control(), entries, o);
  std::vector<std::string> names;
  std::vector<const registry::contender*> contenders;
  for (const plan::selected_sweep& sweep : chosen.sweeps) {
    for (const registry::contender_ptr& e : sweep.contenders) {
      contenders.push_back(e.get());
      names.push_back(concat(sweep.entry->collective.name, e->transport_name(), e->label));
    }
  }
  require_same_cases(on.control(), names);
  // All ranks have the same inputs by now, so all refuse them or none does.
  const plan::check_planner cases(o.selection, o.method, o.program, world.size());
  on.prepare_binding(registry::specify_binding<binding::inherit>(), nullptr);

  const system::notes_folder folder;
  const measure::check_notes notes(folder);
  measure::checker checks(on, contenders, world.leads() ? &notes : nullptr);
  const bool reports = checks.task() < 0;
  const bool is_first_launch = checks.task() == measure::check_notes::check_all;

  std::optional<output::findings_file> file;
  on.control().together([&] {
    if (!world.leads() || o.benchmark.out.empty() || !reports) return;
    require_safe_outputs(o);
    file.emplace(o.benchmark.out);
  });
  const auto save = [&](exit_status status, const std::string& reason) {
    try {
      if (world.leads()) notes.end(status, reason);
      if (file) file->finish(status, reason);
    } catch (const error& e) {
      system::complain(e.what());
    }
  };

  const auto print = [&](const std::string& text) {
    if (prints && world.leads()) fmt::print("{}", text);
    std::fflush(stdout);
  };
  return on.watched(save, [&]() -> output::check_summary {
    const model::job_facts facts = measure::survey(on, o, contenders, prints && reports);
    if (prints && world.leads() && is_first_launch)
      print(check_header(facts, cases.group_sizes(), chosen.notes));
    if (file) on.guard().or_end_job([&] { file->begin(facts, o.method.seed); });
    for (const int ranks : cases.group_sizes()) {
      if (checks.task() == measure::check_notes::report) break;
      checks.run(cases.for_ranks(chosen.sweeps, ranks), ranks, [&] {
        if (file) file->keep(checks.findings());
      });
    }
    if (world.leads()) on.guard().or_end_job([&] { notes.finish(checks.findings()); });
    if (!reports) return {};
    if (file) file->keep(checks.findings());
    const output::check_summary summary = output::summarise_checks(checks.findings());
    print(summary.text);
    if (file) on.guard().or_end_job([&] { file->finish(summary.status, ""); });
    return {world.broadcast(summary.status), world.broadcast_text(summary.text)};
  });
}

}  // namespace collbench::detail::app
