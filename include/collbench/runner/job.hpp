// A run on ranks that are up and agree on their options.
#pragma once

#include <collbench/platform/terminal.hpp>
#include <collbench/runner/agreement.hpp>
#include <collbench/runner/checker.hpp>
#include <collbench/runner/leader.hpp>

namespace collbench::detail {

inline exit_status run_sweeps(const control_plane& control, const registry& entries, options o,
                              bool launched) {
  const communicator& world = control.world();
  // The filter may come from the environment, which a launcher need not pass on.
  o.benchmark.filter = world.broadcast_text(o.benchmark.filter);
  o.benchmark.list = world.broadcast(o.benchmark.list);
  plan cases;
  control.together([&] {
    cases = planner(o, control.job()).make(entries);
    if (!world.leads()) return;
    initialise_benchmark(o);
    for (const std::string& path : {o.benchmark.out, o.samples_path}) {
      if (!path.empty()) require_writable(path);
    }
    if (!o.samples_path.empty() && o.samples_path == o.benchmark.out)
      throw usage_error("--samples and --benchmark_out name the same file");
  });
  std::vector<std::string> names;
  std::vector<const transport_spec*> transports;
  for (const comparison_set& set : cases.sets) {
    for (const member& m : set.members) {
      names.push_back(m.name);
      if (!o.benchmark.list) add_once(transports, &m.runs->transport);
    }
  }
  require_same_cases(control, names);

  outputs out(cases, o, world.leads() && output_reaches_terminal(launched));
  watchdog guard(control, o.hang_after(0), [&](exit_status status, const std::string& reason) {
    if (world.leads()) out.abandon(status, reason);
  });
  stage on(control, guard, o);
  job_facts facts = survey(on, transports);
  facts.optimised =
      std::all_of(entries.begin(), entries.end(), [](const auto& entry) { return entry->optimised; });
  protocol ranks(on, cases);
  if (!world.leads()) return ranks.serve();
  const exit_status status =
      guard.or_end_job([&] { return leader(cases, o, facts, ranks, out, guard).run(); });
  ranks.dismiss(status);
  return status;
}

/// The summary is the same on every rank.
inline check_summary run_checks(const control_plane& control, const registry& entries, const options& o,
                                bool prints) {
  const communicator& world = control.world();
  std::vector<std::string> notes;
  std::vector<selected> chosen;
  control.together([&] { chosen = selector(entries, o, notes).select(); });
  std::vector<std::string> names;
  std::vector<const transport_spec*> transports;
  for (const selected& s : chosen) {
    add_once(transports, s.entry->transport);
    for (const entrant_ptr& e : s.entrants)
      names.push_back(concat(s.entry->collective.name, e->transport.name, e->label));
  }
  require_same_cases(control, names);

  watchdog guard(control, o.hang_after(0), nullptr);
  stage on(control, guard, o);
  const job_facts facts = survey(on, transports);
  if (prints && world.leads()) {
    fmt::print("{}Checking on 1 to {}; nothing is timed.\n\n", job_header(facts),
               counted(facts.host_of_rank.size(), "rank"));
    std::fflush(stdout);
  }
  const check_summary summary = summarise(checker(on).run(chosen));
  if (prints && world.leads()) fmt::print("{}", summary.text);
  std::fflush(stdout);
  return {world.broadcast(summary.status), world.broadcast_text(summary.text)};
}

}  // namespace collbench::detail
