// Runs the planned checks of --check-only, and keeps what they find.
#pragma once

#include <collbench/detail/measure/case_check.hpp>
#include <collbench/detail/model/check_finding.hpp>
#include <collbench/detail/plan/check_plan.hpp>
#include <collbench/detail/util/figures.hpp>

namespace collbench::detail::measure {

class checker {
 public:
  /// The job has the binding `inherit` prepared.
  explicit checker(job& on) : job_(&on) {}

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
    model::check_finding& finding = finding_for(series);
    // Ranks that join at this size learn here of an earlier fault.
    if (ranks.everyone->broadcast(!finding.fault.empty())) return;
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
      const check_outcome outcome = check_case(
          *job_, ranks, one, planned, values,
          concat(finding.subject, ", ", in_words(one, planned), costly.empty() ? "" : ", " + costly,
                 command.empty() ? "" : concat(" [", command, "]")));
      if (outcome.ended == model::case_status::wrong) {
        finding.fault = concat(in_words(one, planned), outcome.condition, ": ", outcome.reason);
        finding.command = command;
        return;
      }
      if (outcome.ended == model::case_status::skipped) {
        add_once(finding.skip_reasons, outcome.reason);
      } else if (!costly.empty()) {
        add_once(finding.conditions, costly);
      } else if (planned.kind != plan::check_kind::same_bits) {
        ++finding.passed;
      }
    }
  }

  model::check_finding& finding_for(const plan::check_series& series) {
    const registry::contender& e = series.checked();
    const std::string subject = concat(series.common.subject(), ", ", e.transport_name(), " ", e.label,
                                       series.common.inputs ? ", inputs:" + series.common.inputs->name : "");
    const auto [entry, added] = finding_of_.try_emplace({subject, &e}, findings_.size());
    if (added) findings_.push_back({.subject = subject});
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
  std::vector<model::check_finding> findings_;
  std::map<std::pair<std::string, const registry::contender*>, std::size_t> finding_of_;
};

}  // namespace collbench::detail::measure
