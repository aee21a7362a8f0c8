// Refuses options that contradict each other, or of which one would make another do nothing.
#pragma once

#include <collbench/detail/plan/options.hpp>

namespace collbench::detail::app {

inline void refuse_contradictions(const plan::options& o) {
  const plan::selection_options& asked = o.selection;
  const plan::call_options& calling = o.method.calling;
  if (asked.gives_range() && !asked.sizes.empty())
    throw usage_error("give either --sizes or -b, -e, -f and -i");
  if (!asked.counts.empty() && !o.method.check_only)
    throw usage_error("--counts belongs to --check-only; time sizes with --sizes");
  if (!o.method.check_only)
    plan::refuse_if_given(o.arguments, {"group-sizes", "conditions"}, "it belongs to --check-only");
  if (o.method.check_only && o.method.checks == 0)
    throw usage_error("--check-only with -c 0 would check nothing");
  if (o.method.check_only &&
      !(o.benchmark.out_format == "json" && o.output.samples_path.empty() && o.output.csv_path.empty()))
    throw usage_error("--check-only times nothing, and writes its findings only as JSON, to --benchmark_out");
  if (o.output.nccl_tests_format && o.benchmark.format != "console")
    throw usage_error("give either --format or --benchmark_format");
  if (calling.replays != 0 && registry::any_has(asked.modes, &registry::timing_traits::waits))
    throw usage_error("-G: a graph cannot wait between its calls, as -z 1 and -z 2 would have it");
  if (!asked.arrivals.empty() &&
      (!registry::all_have(asked.modes, &registry::timing_traits::common_start) || calling.starts_at_barrier))
    throw usage_error("--arrival needs latency mode, and a start by the clock");
  if (!asked.arrivals.empty() && calling.summary != plan::over_ranks::max &&
      calling.summary != plan::over_ranks::mean)
    throw usage_error(
        "--arrival needs -a 1 or -a 3, because a single rank may leave before the last arrives");
  if (plan::was_given(o.arguments, "start") &&
      !registry::any_has(asked.modes, &registry::timing_traits::common_start))
    throw usage_error("--start belongs to --mode latency");
  if (calling.polls != 0 && !registry::all_have(asked.modes, &registry::timing_traits::computes))
    throw usage_error("--polls belongs to --mode overlap");
}

inline void refuse_misused_clocks(const plan::options& o) {
  const plan::selection_options& asked = o.selection;
  if (contains(asked.clocks, plan::timed_by::device) &&
      (registry::any_has(asked.modes, &registry::timing_traits::waits) ||
       registry::any_has(asked.modes, &registry::timing_traits::computes)))
    throw usage_error(
        "--clock device needs latency or pipelined mode, since in the others the host takes part");
  if (o.method.calling.cold_cache && (asked.clocks.empty() || contains(asked.clocks, plan::timed_by::host)))
    throw usage_error("--l2 cold needs --clock device, and no other clock");
  if (!o.method.profiles) return;
  plan::refuse_if_given(o.arguments,
                        {"check-only",
                         "check",
                         "timeout",
                         "clock",
                         "mode",
                         "blocking",
                         "start",
                         "arrival",
                         "method",
                         "buffers",
                         "precision",
                         "time",
                         "budget",
                         "iters",
                         "average",
                         "run_cycles",
                         "report_timestamps",
                         "peak",
                         "launches",
                         "format",
                         "csv",
                         "samples",
                         "timeline",
                         "benchmark_out",
                         "benchmark_format",
                         "benchmark_repetitions",
                         "benchmark_list_tests"},
                        "--profile makes one call of each case, and leaves the measuring to the profiler");
}

inline void refuse_misused_workload(const plan::options& o) {
  const plan::selection_options& asked = o.selection;
  if (!plan::was_given(o.arguments, "workload")) {
    plan::refuse_if_given(o.arguments, {"fit-groups", "shrink"}, "it belongs to --workload");
    return;
  }
  if (asked.workload.path.empty()) throw usage_error("--workload needs the name of a file");
  if (!asked.collectives.empty())
    throw usage_error(
        concat("--workload takes its collectives from the file, so leave out ", asked.collectives[0]));
  if (asked.every_type || asked.types.size() > 1) throw usage_error("--workload takes one type in -d");
  plan::refuse_if_given(o.arguments,
                        {"sizes", "minbytes", "maxbytes", "stepbytes", "stepfactor", "op", "root",
                         "placement", "topology", "traffic"},
                        "the workload's file says what its calls are");
  plan::refuse_if_given(o.arguments,
                        {"check-only", "profile", "inputs", "mode", "blocking", "clock", "start", "arrival",
                         "method", "buffers", "average", "cudagraph", "local_register", "agg_iters",
                         "unalign", "peak", "samples", "timeline", "format"},
                        "a workload's step is always checked, timed and shown in one way");
}

inline void refuse_misused_launches(const plan::options& o) {
  if (o.launch.launches == 0) {
    if (o.launch.launches_folder.empty()) return;
    throw usage_error("--out belongs to --launches; one launch's results go to --benchmark_out=FILE");
  }
  if (!o.output.csv_path.empty() || !o.output.samples_path.empty() || o.output.nccl_tests_format ||
      o.benchmark.format != "console" || o.benchmark.out_format != "json")
    throw usage_error("--launches writes JSON only: --benchmark_out=FILE, or --out DIR for every launch's");
  plan::refuse_if_given(o.arguments, {"timeline"}, "a timeline is of one launch, so leave out --launches");
  if (o.launch.debugged >= 0) throw usage_error("--debug is for one launch, so leave out --launches");
  if (o.method.check_only) throw usage_error("--check-only times nothing, so once is enough");
  if (o.method.cycles == 0 || o.benchmark.list)
    throw usage_error("--launches does not go with -N 0, which never ends, or with --benchmark_list_tests");
}

/// Options that only the selected collectives make idle are refused in plan/ignored_options.hpp.
inline void refuse_overridden_options(const plan::options& o) {
  if (o.method.samples != 0)
    plan::refuse_if_given(o.arguments, {"budget", "time"}, "the number of samples is fixed");
  if (o.method.budget) plan::refuse_if_given(o.arguments, {"time"}, "--budget gives each case its time");
  if (o.method.cycles == 0) plan::refuse_if_given(o.arguments, {"time"}, "-N 0 never ends");
  if (o.launch.debugged < 0) {
    plan::refuse_if_given(o.arguments, {"debugger"}, "--debug names no rank for it");
  } else {
    plan::refuse_if_given(o.arguments, {"timeout"}, "under --debug, the ranks wait for ever");
  }
  if (!o.method.check_only) return;
  plan::refuse_if_given(o.arguments, {"sizes", "minbytes", "maxbytes", "stepbytes", "stepfactor"},
                        "--check-only tries counts of elements, which --counts names");
  plan::refuse_if_given(o.arguments, {"topology", "binding"},
                        "--check-only tries the first 1 to N ranks, where they were started");
  plan::refuse_if_given(
      o.arguments,
      {"mode", "clock", "blocking", "start", "arrival", "method", "buffers", "precision", "time", "budget",
       "iters", "warmup_iters", "average", "run_cycles", "report_timestamps", "peak", "timeline", "format"},
      "--check-only times nothing, and makes the calls in its own ways");
}

}  // namespace collbench::detail::app
