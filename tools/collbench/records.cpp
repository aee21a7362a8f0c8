// These commands share most of their code, so they are compiled together.
#include "records.hpp"

#include "report/compare_command.hpp"
#include "report/report_command.hpp"
#include "study/rerun_command.hpp"
#include "study/study_command.hpp"
#include "study/tune_command.hpp"
#include "workload/workload_command.hpp"

std::optional<collbench::exit_status> run_record_command(const std::vector<std::string>& words) {
  using namespace collbench::detail;
  const std::string command = words.empty() ? "" : words[0];
  if (command == "study") return study_command().run(words);
  if (command == "rerun") return rerun_command().run(words);
  if (command == "tune") return tune_command().run(words);
  if (command == "report") return report_command().run(words);
  if (command == "compare") return compare_command().run(words);
  if (command == "workload") return workload_command().run(words);
  return std::nullopt;
}
