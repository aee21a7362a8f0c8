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

/// Where a launch's findings go: the terminal, the file, and the notes, which only rank 0 has.
class check_outputs {
 public:
  check_outputs(const plan::options& o, bool prints, const measure::check_notes* notes)
      : options_(&o), prints_(prints), notes_(notes) {}

  void open_file() {
    if (options_->benchmark.out.empty()) return;
    require_safe_outputs(*options_);
    file_.emplace(options_->benchmark.out);
  }

  void print(const std::string& text) const {
    if (prints_) fmt::print("{}", text);
    std::fflush(stdout);
  }

  /// A later launch can replace a file, but not what a stream has been given.
  void begin(const model::job_facts& facts, bool another_may_report) {
    if (!file_ || (another_may_report && stream_behind(options_->benchmark.out).has_value())) return;
    file_->begin(facts, options_->method.seed);
    begun_ = true;
  }

  void keep(const measure::checker& checks) {
    if (file_) file_->keep(checks.findings());
  }

  output::check_summary finish(const model::job_facts& facts, const measure::checker& checks) {
    if (notes_ != nullptr) notes_->finish(checks.findings());
    output::check_summary summary = output::summarise_checks(checks.findings());
    print(summary.text);
    if (!begun_) begin(facts, false);
    keep(checks);
    if (file_) file_->finish(summary.status, "");
    return summary;
  }

  /// For the watchdog.
  void abandon(exit_status status, const std::string& reason) {
    try {
      if (notes_ != nullptr) notes_->end(status, reason);
      if (file_) file_->finish(status, reason);
    } catch (const error& e) {
      system::complain(e.what());
    }
  }

 private:
  const plan::options* options_;
  bool prints_;
  const measure::check_notes* notes_;
  std::optional<output::findings_file> file_;
  bool begun_ = false;
};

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
  const bool is_first = checks.task() == measure::check_notes::check_all;
  const bool reports = checks.task() < 0;
  const bool speaks = prints && reports && world.leads();

  check_outputs out(o, speaks, world.leads() ? &notes : nullptr);
  on.control().together([&] {
    if (world.leads() && reports) out.open_file();
  });
  const auto save = [&](exit_status status, const std::string& reason) { out.abandon(status, reason); };
  return on.watched(save, [&]() -> output::check_summary {
    const model::job_facts facts = measure::survey(on, o, contenders, prints && reports);
    if (speaks && is_first) out.print(check_header(facts, cases.group_sizes(), chosen.notes));
    on.guard().or_end_job([&] { out.begin(facts, is_first && folder.exists()); });
    for (const int ranks : cases.group_sizes()) {
      if (checks.task() == measure::check_notes::report) break;
      checks.run(cases.for_ranks(chosen.sweeps, ranks), ranks, [&] { out.keep(checks); });
    }
    const output::check_summary summary = on.guard().or_end_job([&] { return out.finish(facts, checks); });
    if (!reports) return {};
    return {world.broadcast(summary.status), world.broadcast_text(summary.text)};
  });
}

}  // namespace collbench::detail::app
