// From a command line to an exit status.
#pragma once

#include <collbench/detail/app/check_launches.hpp>
#include <collbench/detail/app/command_line.hpp>
#include <collbench/detail/app/debug_launch.hpp>
#include <collbench/detail/app/device_before_mpi.hpp>
#include <collbench/detail/app/entry.hpp>
#include <collbench/detail/app/launches/repeated_command.hpp>
#include <collbench/detail/app/run_checks.hpp>
#include <collbench/detail/app/run_sweeps.hpp>
#include <collbench/detail/app/start_ranks.hpp>
#include <collbench/detail/system/launcher.hpp>
#include <collbench/detail/util/wrong_schedule.hpp>

namespace collbench::detail::app {

/// What the libraries must be told before MPI starts.
inline void prepare_libraries(const registry::registration_list& entries, const plan::options& o,
                              bool launched) {
  for (const auto& entry : entries) {
    if (plan::may_use_vendor(*entry, o.selection)) entry->vendors.enable();
  }
  if (o.help.empty() && !o.benchmark.list && !system::mpi_started())
    select_device_before_mpi(entries, o.selection, launched);
  measure::prepare_provenance(o);
}

/// `refusal` is why this rank could not parse `argv`. One rank says it for all.
inline exit_status run_on_ranks(const std::vector<std::string>& argv, plan::options& o,
                                const std::string& refusal,
                                const std::optional<system::announcement>& launcher) {
  prepare_libraries(registry::registrations(), o, launcher.has_value());
  const system::mpi_lifetime mpi;
  measure::job on(o.method);
  const system::control_plane& control = on.control();
  if (launcher && launcher->ranks > 1 && control.world().size() == 1)
    return system::refuse_foreign_launcher(*launcher);
  try {
    require_same_arguments(control, argv);
    control.together([&] {
      if (!refusal.empty()) throw usage_error(refusal);
      if (o.help.empty()) require_world_as_asked(o, control.world().size());
      if (o.launch.debugged >= control.world().size())
        throw usage_error(
            concat("--debug: there is no rank ", o.launch.debugged, " among ", control.world().size()));
    });
    if (!o.help.empty()) {
      if (control.world().leads()) std::fputs(o.help.c_str(), stdout);
      return exit_status::ok;
    }
    if (o.launch.debugged == control.world().rank()) system::wait_for_debugger(o.launch.debugged);
    return o.method.check_only ? run_checks(on, registry::registrations(), o, true).status
                               : run_sweeps(on, registry::registrations(), o, launcher.has_value());
  } catch (const usage_error& e) {
    if (control.world().leads()) system::complain(e.what());
    return exit_status::bad_usage;
  } catch (const wrong_schedule& e) {
    if (control.world().leads()) system::complain(e.what());
    return exit_status::wrong_result;
  } catch (const std::exception& e) {
    if (simulated || control.hosts() == 1) throw;
    // MPI_Finalize would wait for the other hosts, which know nothing of it.
    system::complain(e.what());
    system::abort_job(exit_status::failed);
  }
}

inline exit_status run_launches(const plan::options& o) {
  // The results may go into that folder.
  if (std::error_code later; !o.launch.launches_folder.empty())
    std::filesystem::create_directories(o.launch.launches_folder, later);
  require_safe_outputs(o);
  return launch_repeatedly(o);
}

/// So that no rank starts for a wrong one.
inline void require_right_schedules(const plan::options& o) {
  for (const std::string& path : o.selection.algorithms) {
    if (registry::names_schedule(path))
      registry::schedule_source::get().load(path, read_text_file(path, registry::longest_schedule));
  }
}

/// Without a result, this process is the one rank itself.
inline std::optional<exit_status> start_ranks(const plan::options& o) {
  if (o.launch.relaunched) return std::nullopt;
  if (o.launch.debugged >= 0) return run_with_debugger(o);
  const bool several = o.launch.total_ranks() > 1;
  const bool traced = system::is_traced();
  if (several && traced)
    system::complain("this process only starts the ranks; --debug RANK puts one of them under a debugger");
  if (o.method.check_only && (several || (o.launch.ranks == 1 && !traced))) return check_in_launches(o);
  if (several) system::become_launcher(launch_request_of(o));
  return std::nullopt;
}

// NOLINTNEXTLINE(misc-definitions-in-headers): as in entry_definitions.hpp
COLLBENCH_ENTRY exit_status run_program(const std::vector<std::string>& argv, std::string_view further_help) {
  static bool has_run = false;
  if (std::exchange(has_run, true))
    throw error("run() works once in a process, because Google Benchmark does");
  const std::optional<system::announcement> launcher = system::announced_job();
  const bool has_peers = launcher || system::mpi_started();
  plan::options o;
  std::string refusal;
  try {
    o = parse_command_line(registry::registrations(), argv, further_help);
    if (o.launch.launches != 0 && has_peers)
      throw usage_error("--launches starts the ranks itself; run it without a launcher, with --ranks");
    if (has_peers && !o.launch.relaunched)
      plan::refuse_if_given(o.arguments, {"debugger"}, "under a launcher, you attach the debugger yourself");
  } catch (const usage_error& e) {
    // Ranks first find each other, so that one of them speaks for all.
    if (!has_peers) throw;
    refusal = e.what();
  }
  if (!has_peers) {
    if (!o.help.empty()) {
      std::fputs(o.help.c_str(), stdout);
      return exit_status::ok;
    }
    require_right_schedules(o);
    if (o.launch.launches != 0) return run_launches(o);
    if (const std::optional<exit_status> status = start_ranks(o)) return *status;
  }
  return run_on_ranks(argv, o, refusal, launcher);
}

}  // namespace collbench::detail::app
