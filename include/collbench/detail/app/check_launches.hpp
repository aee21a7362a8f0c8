// --check-only with --ranks: launches the check, and again after a crash or a hang, until every contender has
// its verdict.
#pragma once

#include <collbench/detail/app/start_ranks.hpp>
#include <collbench/detail/measure/check_notes.hpp>

namespace collbench::detail::app {

/// A contender that writes outside its memory may crash a later one. So once a launch has ended early, each
/// contender is checked in a launch of its own, and a last one reports.
class check_launches {
  using findings = std::vector<model::check_finding>;

 public:
  explicit check_launches(const plan::options& o) : command_(ranks_command(o, folder_)) {}

  exit_status run() {
    const findings first = launch(measure::check_notes::check_all, {});
    const int first_status = status_;
    // Damaged memory may show only when the ranks end. No status of collbench's own is above a hang's.
    const bool crashed_at_end =
        first_status > static_cast<int>(exit_status::timeout) && !notes_.findings().empty();
    if (stopped_ || (first.empty() && !crashed_at_end)) return static_cast<exit_status>(status_);
    const int contenders = notes_.contenders();
    if (first.empty()) system::complain("a rank crashed after the last case, so that report does not hold");
    if (contenders > 1) system::complain("going on with a launch for each contender");
    // To repeat a hang would take another timeout.
    const bool is_certain = !first.empty() && (contenders == 1 || first[0].kind == model::failure::hang);
    findings all;
    for (int number = 0; number < contenders; ++number) {
      const bool is_known = is_certain && std::cmp_equal(first[0].contender, number);
      for (const model::check_finding& f : check_alone(number, is_known ? first : findings{}))
        all.push_back(f);
      if (stopped_) return static_cast<exit_status>(std::max(status_, 1));
    }
    if (!first.empty() && !is_certain) keep_unless_explained(first[0], all);
    launch(measure::check_notes::report, all);
    return static_cast<exit_status>(status_ == 0 ? first_status : status_);
  }

 private:
  /// Returns the finding of the case in which the launch ended, or none.
  findings launch(int task, const findings& known) {
    notes_.order(task, known);
    const system::ended_child ended = runner_.run(command_, system::same_outputs, HUGE_VAL);
    status_ = static_cast<int>(status_of_launch(command_, ended));
    stopped_ = ended.interrupted || status_ == static_cast<int>(exit_status::bad_usage);
    return notes_.cut_short(status_);
  }

  /// A contender has a finding for each type and operator, and any of them may end a launch.
  findings check_alone(int number, findings known) {
    for (;;) {
      const findings ended = launch(number, known);
      if (stopped_ || (ended.empty() && status_ == 0)) return notes_.findings();
      if (ended.empty()) return after_last_case(notes_.findings(), known.size());
      known.push_back(ended[0]);
    }
  }

  /// For a launch that failed outside its cases. If it ran none, the fault is not the contender's.
  findings after_last_case(findings found, std::size_t known) {
    stopped_ = found.size() == known;
    if (stopped_ || std::any_of(found.begin(), found.end(), [](const auto& f) { return f.is_final(); }))
      return found;
    for (model::check_finding& f : found) {
      f.fault = concat("after its last case, its launch ended with status ", status_,
                       ", as it may if a contender has written outside its memory");
      f.command.clear();
      f.kind = model::failure::crash;
    }
    return found;
  }

  /// A crash that no contender repeats alone is a fault all the same.
  static void keep_unless_explained(const model::check_finding& crash, findings& all) {
    const bool explained =
        std::any_of(all.begin(), all.end(), [](const auto& f) { return f.kind == model::failure::crash; });
    for (model::check_finding& f : all) {
      if (f.contender != crash.contender || f.subject != crash.subject || f.is_final()) continue;
      if (explained) {
        system::complain(concat(
            f.subject, " did not crash again alone; one of those that do may have damaged its memory"));
        return;
      }
      f = crash;
      f.fault += "; it did not happen again alone, so it is rare, or an earlier contender has damaged memory";
    }
  }

  system::child_runner runner_;  ///< It holds signals back until the folder is removed.
  system::notes_folder folder_{"collbench-check"};
  measure::check_notes notes_{folder_};
  system::command command_;
  int status_ = 0;
  bool stopped_ = false;
};

inline exit_status check_in_launches(const plan::options& o) {
  system::check_launcher_output();
  return check_launches(o).run();
}

}  // namespace collbench::detail::app
