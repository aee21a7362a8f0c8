// The text and the exit status of --check-only.
#pragma once

#include <collbench/detail/model/check_finding.hpp>
#include <collbench/detail/util/error.hpp>
#include <collbench/detail/util/figures.hpp>

namespace collbench::detail::output {

struct check_summary {
  exit_status status = exit_status::ok;
  std::string text;
};

inline std::string finding_text(const model::check_finding& f) {
  if (!f.fault.empty()) {
    return concat(
        "WRONG    ", f.subject, ": ", f.fault,
        f.errors == 0 ? "" : concat(" (errors in ", counted(f.errors, "case"), ", and ", f.passed, " right)"),
        f.command.empty() ? "" : "\n  " + f.command);
  }
  if (f.passed == 0) return concat("skipped  ", f.subject, ": ", join(f.skip_reasons, "; "));
  return concat("right    ", f.subject, ": ", counted(f.passed, "case"),
                f.conditions.empty() ? "" : ", " + join(f.conditions, ", "),
                f.skip_reasons.empty() ? "" : concat(" (others skipped: ", join(f.skip_reasons, "; "), ")"));
}

inline check_summary summarise_checks(const std::vector<model::check_finding>& findings) {
  std::string text;
  std::size_t passed = 0;
  std::size_t wrong = 0;
  std::size_t hung = 0;
  for (const model::check_finding& f : findings) {
    text += finding_text(f) + "\n";
    for (const std::string& line : f.fault.empty() ? in_words(f.values) : std::vector<std::string>{})
      text += concat("           ", line, "\n");
    passed += f.passed;
    wrong += f.fault.empty() ? 0U : 1U;
    hung += f.kind == model::failure::hang ? 1U : 0U;
  }
  if (wrong != 0)
    return {hung == wrong ? exit_status::timeout : exit_status::wrong_result,
            concat(text, wrong, " of ", findings.size(), " wrong.\n")};
  if (passed == 0) return {exit_status::bad_usage, text + "Nothing could be checked.\n"};
  return {exit_status::ok, concat(text, "All right, in ", counted(passed, "case"), ".\n")};
}

}  // namespace collbench::detail::output
