// Runs the planned checks of --check-only, and keeps what they find.
#pragma once

#include <collbench/detail/measure/case_check.hpp>
#include <collbench/detail/measure/check_notes.hpp>
#include <collbench/detail/model/check_finding.hpp>
#include <collbench/detail/plan/check_plan.hpp>
#include <collbench/detail/util/figures.hpp>

namespace collbench::detail::measure {

class checker {
 public:
  /// The job has the binding `inherit` prepared. Only rank 0 has `notes`, and it goes on from their findings.
  /// Collective over the world.
  checker(job& on, const std::vector<const registry::contender*>& contenders, const check_notes* notes)
      : job_(&on),
        contenders_(&contenders),
        notes_(notes),
        task_(on.world().broadcast(notes == nullptr ? 0 : notes->task())) {
    if (notes == nullptr) return;
    notes->set_contenders(contenders.size());
    findings_ = notes->findings();
    for (std::size_t i = 0; i < findings_.size(); ++i)
      finding_of_.try_emplace({findings_[i].subject, findings_[i].contender}, i);
  }

  /// One of those of check_notes.
  [[nodiscard]] int task() const { return task_; }

  /// Collective over the world, of which the first `ranks` take part.
  void run(const std::vector<plan::check_series>& planned, int ranks, const registry::action& after_series) {
    const system::communicator& world = job_->world();
    participants& first = job_->participants_for(
        "", {.group = world.rank() < ranks ? 0 : membership::no_group, .position = world.rank()},
        job_->placing_of(registry::specify_binding<binding::inherit>()).job.where(world.rank()));
    for (const plan::check_series& series : planned) {
      if (first.everyone) run_series(first, series);
      after_series();
    }
    job_->forget_participants();
    job_->guard().enter(system::phase::idle);
    static_cast<void>(world.await(0));
  }

  /// Complete on rank 0, which is in every group. Contenders that the filter left no case have none.
  [[nodiscard]] std::vector<model::check_finding> findings() const {
    std::vector<model::check_finding> found = findings_;
    std::erase_if(found, [](const model::check_finding& f) {
      return f.passed == 0 && f.fault.empty() && f.skip_reasons.empty();
    });
    return found;
  }

 private:
  void run_series(participants& ranks, const plan::check_series& series) {
    const auto number = static_cast<std::size_t>(
        std::find(contenders_->begin(), contenders_->end(), &series.checked()) - contenders_->begin());
    if (task_ != check_notes::check_all && std::cmp_not_equal(task_, number)) return;
    model::check_finding& finding = finding_for(series, number);
    // Ranks that join at this size learn here of an earlier fault.
    if (ranks.everyone->broadcast(finding.is_final())) return;
    if (!series.common.collective->checked) {
      add_once(finding.skip_reasons, std::string("it has no right result to be checked against"));
      return;
    }
    plan::comparison one = series.common;
    value_record values{&finding.values};
    for (const plan::planned_check& planned : series.calls) {
      one.call = planned.call;
      one.calling = series.options_for(planned.kind);
      if (const std::string reason = one.refusal(series.checked()); !reason.empty()) {
        add_once(finding.skip_reasons, reason);
        continue;
      }
      const std::string command = series.command_for(planned);
      const std::string costly = plan::in_words(planned.kind);
      const std::string words = concat(in_words(one, planned), costly.empty() ? "" : ", " + costly);
      const std::string name =
          concat(finding.subject, ", ", words, command.empty() ? "" : concat(" [", command, "]"));
      if (notes_ != nullptr) notes_->enter_case(finding, words, command, name);
      const check_outcome outcome = check_case(*job_, ranks, one, planned, values, name);
      if (outcome.ended == model::case_status::wrong) {
        add_fault(finding, outcome, in_words(one, planned), command);
        if (finding.is_final()) return;
      } else if (outcome.ended == model::case_status::skipped) {
        add_once(finding.skip_reasons, outcome.reason);
      } else {
        add_pass(finding, planned);
      }
    }
  }

  static void add_pass(model::check_finding& finding, const plan::planned_check& planned) {
    const std::string costly = plan::in_words(planned.kind);
    if (!costly.empty()) add_once(finding.conditions, costly);
    if (planned.asked_for || (costly.empty() && planned.kind != plan::check_kind::same_bits))
      ++finding.passed;
  }

  /// A wrong result takes the place of an error, and a later error does not.
  static void add_fault(model::check_finding& finding, const check_outcome& outcome, const std::string& words,
                        const std::string& command) {
    if (outcome.returned_error && finding.errors++ != 0) return;
    finding.fault = concat(words, outcome.condition, ": ", outcome.reason);
    finding.command = command;
    finding.kind = outcome.returned_error ? model::failure::error : model::failure::result;
  }

  model::check_finding& finding_for(const plan::check_series& series, std::size_t number) {
    const registry::contender& e = series.checked();
    const std::string subject = concat(series.common.subject(), ", ", e.transport_name(), " ", e.label,
                                       series.common.inputs ? ", inputs:" + series.common.inputs->name : "");
    const auto [entry, added] = finding_of_.try_emplace({subject, number}, findings_.size());
    if (added) findings_.push_back({.subject = subject, .contender = number});
    return findings_[entry->second];
  }

  static std::string in_words(const plan::comparison& one, const plan::planned_check& planned) {
    return concat(
        counted(static_cast<std::size_t>(one.call.ranks), "rank"),
        one.collective->carries_data && planned.counts.empty() ? concat(", count ", one.call.count) : "",
        one.collective->rooted ? concat(", root ", one.call.root) : "",
        one.call.traffic == nullptr ? "" : ", traffic " + one.call.traffic->name(),
        one.call.in_place() ? ", in place" : "");
  }

  job* job_;
  const std::vector<const registry::contender*>* contenders_;
  const check_notes* notes_;
  int task_;
  std::vector<model::check_finding> findings_;
  std::map<std::pair<std::string, std::size_t>, std::size_t> finding_of_;
};

}  // namespace collbench::detail::measure
