// From argv to `options`. Nothing else reads argv.
#pragma once

#include <collbench/core/version.hpp>
#include <collbench/detail/app/benchmark_flags.hpp>
#include <collbench/detail/app/option_conflicts.hpp>
#include <collbench/detail/app/sweep_options.hpp>
#include <collbench/detail/registry/registry.hpp>
#include <collbench/detail/system/launcher.hpp>

namespace collbench::detail::app {

inline std::string usage_text(const std::string& program, const option_table& table,
                              const registry::registration_list& entries) {
  std::vector<std::string> algorithms;
  for (const auto& entry : entries) {
    for (const auto* contenders : {&entry->chosen, &entry->offered}) {
      for (const registry::contender_ptr& e : *contenders) add_once(algorithms, e->algorithm);
    }
  }
  return concat(
      "Usage: ", split(program, '/').back(),
      " [COLLECTIVE...] [options]\n"
      "Times collective communication, and checks every result.\n",
      table.help(), "\nCollectives (all, if none is named): ", join(registry::collective_names(entries)),
      "\nTransports: ", join(registry::transport_names(entries)), "\nAlgorithms: ", join(algorithms),
      ", and the vendors', as ompi:ring or nccl:tree\n\n"
      "A LIST is separated by commas. K, M and G are powers of 1024.\n"
      "Google Benchmark's flags work too: --benchmark_out=FILE, --benchmark_filter=REGEX,\n"
      "--benchmark_repetitions=N, --benchmark_format=json, --benchmark_list_tests and others.\n"
      "Exit status: 0 all right, 1 failure, 2 bad usage, 3 wrong result, 4 timeout.\n");
}

/// Sets what follows from other options.
inline void derive_options(plan::options& o) {
  plan::selection_options& asked = o.selection;
  if (o.launch.on_gpus() && asked.transports.empty() && asked.memories.empty()) asked.transports = {"nccl"};
  for (const std::string& transport : asked.transports)
    o.launch.unbound = o.launch.unbound || same_name(transport, "nccl");
  if (const plan::argument* suite = plan::last_given(o.arguments, "method"))
    peer_method::called(suite->value).fill_in(o);
  if (asked.modes.empty() && (plan::was_given(o.arguments, "start") || !asked.arrivals.empty()))
    asked.modes = {registry::timing::latency};
  asked.pairs_placements = o.output.nccl_tests_format;
  o.method.keeps_samples = !o.output.samples_path.empty();
  o.method.records_timeline = !o.output.timeline_path.empty();
  if (o.launch.debugged >= 0 || o.method.profiles) o.method.timeout = 0;
  if (o.method.cycles == 0) o.output.timestamps = true;
}

/// `further_help` follows the options in --help.
inline plan::options parse_command_line(const registry::registration_list& entries,
                                        const std::vector<std::string>& argv,
                                        std::string_view further_help = {}) {
  plan::options o;
  o.program = argv.front();
  o.command = argv;
  o.launch.relaunched = std::erase(o.command, plan::relaunch_mark) != 0;
  const option_table table = sweep_option_table(o);
  o.arguments = table.parse(o.command, is_benchmark_flag);
  for (const plan::argument& given : o.arguments) {
    if (given.name == "help") o.help = concat(usage_text(o.program, table, entries), further_help);
    if (given.name == "version") o.help = concat("collbench ", version, "\n");
    if (given.name == "print-launcher") o.help = system::find_launcher() + "\n";
    if (!given.name.empty()) continue;
    for (const std::string& name : items_of(given.value)) o.selection.collectives.push_back(name);
  }
  read_benchmark_flags(o);
  derive_options(o);
  refuse_misused_workload(o);
  refuse_contradictions(o);
  refuse_misused_clocks(o);
  refuse_misused_launches(o);
  refuse_overridden_options(o);
  return o;
}

}  // namespace collbench::detail::app
