// The collbench program: sweeps, unless the first argument is a subcommand.
#include <collbench/detail/app/entry.hpp>
#include <collbench/detail/app/exit_status_of.hpp>

#include "inspect/doctor.hpp"
#include "inspect/topo.hpp"
#include "records.hpp"
#include "schedule/schedule_command.hpp"

int main(int argc, char** argv) {
  using namespace collbench::detail;
  schedule::loader::install();
  return app::status_of([&] {
    const std::vector<std::string> rest(argv + 1, argv + argc);
    const std::string command = rest.empty() ? "" : rest[0];
    if (command == "topo") return topo_command().run(rest);
    if (command == "doctor") return doctor_command().run(rest);
    if (command == "schedule") return schedule::run_command(rest);
    if (const auto status = run_record_command(rest)) return *status;
    return app::run_program(
        {argv, argv + argc},
        "Other commands: topo, doctor, schedule, study, rerun, tune, report, compare, workload; "
        "each has its own --help.\n");
  });
}
