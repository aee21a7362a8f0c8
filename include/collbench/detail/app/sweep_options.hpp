// Every option of a sweep: its names, its line in --help, and the field of `options` that it sets.
#pragma once

#include <collbench/detail/app/option_table.hpp>
#include <collbench/detail/app/peer_methods.hpp>
#include <collbench/detail/plan/binding_choices.hpp>
#include <collbench/detail/plan/input_choices.hpp>
#include <collbench/detail/plan/traffic_choices.hpp>
#include <collbench/detail/plan/values.hpp>
#include <collbench/detail/stats/stopping.hpp>

namespace collbench::detail::app {

/// The readers are plain functions, which compile much faster than a std::function for each.
struct sweep_option {
  const char* names;        ///< As option_table takes them.
  std::string_view type;    ///< "LIST" for one that is read item by item, and empty for a flag.
  const char* description;  ///< The default stands in brackets.
  void (*take)(plan::options& o, option_table::text value) = nullptr;
};

inline void describe(option_table& table, plan::options& o, const char* heading,
                     std::initializer_list<sweep_option> rows) {
  table.heading(heading);
  for (const sweep_option& row : rows) {
    const option_table::reader take = [&o, read = row.take](option_table::text v) {
      if (read != nullptr) read(o, v);
    };
    row.type == "LIST" ? table.list(row.names, row.description, take)
                       : table.value(row.names, row.type, row.description, take);
  }
}

// clang-format off
inline void describe_selection(option_table& table, plan::options& target) {
  using text = option_table::text;
  describe(table, target, "What runs", {
      {"transport", "LIST", "Transports; several are compared [mpi]",
       [](plan::options& o, text v) { o.selection.transports.push_back(v); }},
      {"memory", "LIST", "host, cuda: where the buffers of mpi and ucx are [host]",
       [](plan::options& o, text v) { add_once(o.selection.memories, plain_name(v)); }},
      {"algorithm", "LIST", "Algorithms or schedules (FILE.xml) to compare with the first, or all [native]",
       [](plan::options& o, text v) { o.selection.algorithms.push_back(v); }},
      {"topology", "LIST", "Who communicates: per_node, rails, pairs, first:N, grid:AxB, all_pairs, ... [world]",
       [](plan::options& o, text v) { o.selection.topologies.push_back(v); }},
      {"binding", "LIST",
       "Where they run: none, compact, spread:numa:2, cpus:0,2, near_gpu, +remote, +huge, ... [inherit]",
       [](plan::options& o, text v) { plan::add_binding_item(o.selection.bindings, v); }},
      {"d,datatype", "LIST", "i8 to u64, f8e4m3, f8e5m2, f16, bf16, f32, f64, or all [f32]",
       [](plan::options& o, text v) {
         if (same_name(v, "all")) o.selection.every_type = true;
         else add_once(o.selection.types, plan::parse_datatype(v));
       }},
      {"o,op", "LIST", "sum, prod, min, max, avg, or all [sum]",
       [](plan::options& o, text v) {
         if (same_name(v, "all")) o.selection.every_operator = true;
         else add_once(o.selection.operators, plan::parse_operator(v));
       }},
      {"r,root", "LIST", "Roots, or all [0]",
       [](plan::options& o, text v) { add_once(o.selection.roots, plan::parse_root(v)); }},
      {"placement", "LIST", "out, in [out]",
       [](plan::options& o, text v) { add_once(o.selection.placements, plan::parse_placement(v)); }},
      {"traffic", "LIST", "Uneven blocks: uniform, skewed[:S], distance[:S], grid:2x4, torus:3d, or a file [uniform; for neighbours, torus:2d]",
       [](plan::options& o, text v) { plan::add_traffic(o.selection.traffic, plan::parse_traffic(v)); }},
      {"inputs", "LIST",
       "exact, normal[:SIGMA], uniform[:LOW:HIGH], sparse:DENSITY, zeros, or a file [exact; if lossy, normal]",
       [](plan::options& o, text v) { plan::add_inputs(o.selection.inputs, plan::parse_inputs(v)); }},
      {"check-only", "", "Time nothing; try awkward counts, roots and group sizes",
       [](plan::options& o, text) { o.method.check_only = true; }},
      {"profile", "", "Time and check nothing; make one call of each case in an NVTX range",
       [](plan::options& o, text) { o.method.profiles = true; }},
      {"counts", "LIST", "The element counts for --check-only",
       [](plan::options& o, text v) { add_once(o.selection.counts, parse_size(v)); }},
      {"group-sizes", "LIST", "The numbers of ranks for --check-only [1 to all]",
       [](plan::options& o, text v) { add_once(o.selection.group_sizes, parse_int(v, 1)); }},
      {"conditions", "LIST", "The ways in which --check-only calls: five_ways, single_call, large_count, ... [all]",
       [](plan::options& o, text v) { add_once(o.selection.conditions, index_of_name("condition", v, plan::check_kind_names)); }}});
  describe(table, target, "Sizes [8 to 64M, doubling]", {
      {"b,minbytes", "SIZE", "The first size",
       [](plan::options& o, text v) { o.selection.min_bytes = parse_size(v); }},
      {"e,maxbytes", "SIZE", "The largest size",
       [](plan::options& o, text v) { o.selection.max_bytes = parse_size(v); }},
      {"f,stepfactor", "N", "Multiply the size by this",
       [](plan::options& o, text v) { o.selection.step_factor = parse_whole(v, 1, 1_GiB); }},
      {"i,stepbytes", "SIZE", "Or add this [1M, given -b and -e]",
       [](plan::options& o, text v) { o.selection.step_bytes = parse_size(v); }},
      {"sizes", "LIST", "Exactly these sizes",
       [](plan::options& o, text v) { o.selection.sizes.push_back(parse_size(v)); }}});
  describe(table, target, "A model's step, in place of collectives and sizes", {
      {"workload", "FILE", "Time the calls of this CSV, in order and back to back",
       [](plan::options& o, text v) { o.selection.workload.path = v; }},
      {"fit-groups", "", "Make groups smaller where the job has too few ranks",
       [](plan::options& o, text) { o.selection.workload.fits_groups = true; }},
      {"shrink", "N", "Divide every size by this [1]",
       [](plan::options& o, text v) { o.selection.workload.shrink = parse_whole(v, 1, 1_GiB); }}});
}

inline void describe_method(option_table& table, plan::options& target) {
  using text = option_table::text;
  describe(table, target, "Method", {
      {"mode", "LIST", "latency, pipelined, blocking, lockstep, overlap [latency; on a GPU, pipelined]",
       [](plan::options& o, text v) {
         add_once(o.selection.modes, static_cast<registry::timing>(index_of_name("mode", v, registry::timing_names)));
       }},
      {"clock", "LIST", "host, device: the device's clock leaves out launching and waiting [host]",
       [](plan::options& o, text v) {
         add_once(o.selection.clocks, static_cast<plan::timed_by>(index_of_name("clock", v, plan::clock_names)));
       }},
      {"l2", "STATE", "warm, cold: under --clock device, cold empties the GPU's L2 before each sample [warm]",
       [](plan::options& o, text v) {
         o.method.calling.cold_cache = index_of_name("state of L2", v, std::array<std::string_view, 2>{"warm", "cold"}) == 1;
       }},
      {"start", "HOW", "clock, barrier: how ranks start a call in latency mode [clock]",
       [](plan::options& o, text v) {
         o.method.calling.starts_at_barrier =
             index_of_name("start", v, std::array<std::string_view, 2>{"clock", "barrier"}) == 1;
       }},
      {"arrival", "LIST", "together, late:50us[:RANK], random:50us; time runs from the last arrival [together]",
       [](plan::options& o, text v) { add_once(o.selection.arrivals, plan::arrival_pattern::parse(v)); }},
      // It is applied once all other options are known.
      {"method", "SUITE", "nccl-tests, osu, imb: its mode, buffers, start and summary over the ranks",
       [](plan::options&, text v) { peer_method::called(v); }},
      {"polls", "N", "Let the library progress this often while overlap mode computes [0]",
       [](plan::options& o, text v) { o.method.calling.polls = parse_whole(v, 0, 100'000); }},
      {"buffers", "LIST", "fresh, reused, rotating [fresh]",
       [](plan::options& o, text v) {
         add_once(o.selection.buffers,
                  static_cast<validate::buffer_use>(index_of_name("use of buffers", v, validate::buffer_use_names)));
       }},
      {"precision", "P", "Sample until the median is known to this [2%]",
       [](plan::options& o, text v) { o.method.precision = parse_precision(v); }},
      {"time", "SECONDS", "Or for this long in the whole run [as needed]",
       [](plan::options& o, text v) { o.method.total_time = parse_seconds(v); }},
      {"budget", "SECONDS", "Or for this long a case",
       [](plan::options& o, text v) { o.method.budget = parse_seconds(v); }},
      {"n,iters", "N", "Or take exactly this many samples",
       [](plan::options& o, text v) { o.method.samples = parse_whole(v, 1, stats::most_rounds); }},
      {"w,warmup_iters", "N", "Warm-up calls [2, or those of 0.5 ms]",
       [](plan::options& o, text v) { o.method.warmup_calls = parse_whole(v, 0, stats::most_rounds); }},
      {"c,check", "N", "Checked rounds at least; 0 turns validation off [1]",
       [](plan::options& o, text v) { o.method.checks = parse_whole(v, 0, stats::most_rounds); }},
      {"T,timeout", "SECONDS", "End after this long without progress; 0 for never [60]",
       [](plan::options& o, text v) { o.method.timeout = parse_seconds(v); }},
      {"seed", "N", "For the inputs and the order of turns [1]",
       [](plan::options& o, text v) { o.method.seed = parse_whole(v, 0, SIZE_MAX); }}});
  describe(table, target, "As in nccl-tests", {
      {"a,average", "0-3", "A sample is rank 0's time, the ranks' mean, min or max [3]",
       [](plan::options& o, text v) { o.method.calling.summary = static_cast<plan::over_ranks>(parse_whole(v, 0, 3)); }},
      {"z,blocking", "0-3", "Mode pipelined, lockstep, blocking or latency",
       [](plan::options& o, text v) {
         constexpr std::array modes{registry::timing::pipelined, registry::timing::lockstep, registry::timing::blocking, registry::timing::latency};
         add_once(o.selection.modes, modes[parse_whole(v, 0, 3)]);
       }},
      {"N,run_cycles", "N", "Run the sweep this often; 0 until it is stopped [1]",
       [](plan::options& o, text v) { o.method.cycles = parse_whole(v, 0, 1'000'000'000); }},
      {"S,report_timestamps", "0-1", "Give each row its time of day",
       [](plan::options& o, text v) { o.output.timestamps = parse_whole(v, 0, 1) == 1; }},
      {"G,cudagraph", "N", "Capture a sample's calls in a CUDA graph, and launch it N times",
       [](plan::options& o, text v) { o.method.calling.replays = parse_whole(v, 0, 1'000'000); }},
      {"R,local_register", "0-2", "Register the buffers (1), or make them a symmetric window (2)",
       [](plan::options& o, text v) {
         o.method.calling.registered = static_cast<buffer_registration>(parse_whole(v, 0, 2));
       }},
      {"m,agg_iters", "N", "Calls in one NCCL group [1]",
       [](plan::options& o, text v) { o.method.calling.together = parse_whole(v, 1, 65'536); }},
      {"u,unalign", "N", "Move the buffers off their alignment by N elements",
       [](plan::options& o, text v) { o.method.calling.shift = parse_whole(v, 0, 1_MiB); }}});
}

inline void describe_output_and_launch(option_table& table, plan::options& target) {
  using text = option_table::text;
  describe(table, target, "Output", {
      {"format", "NAME", "collbench, nccl-tests: the table on the terminal [collbench]",
       [](plan::options& o, text v) {
         o.output.nccl_tests_format =
             index_of_name("format", v, std::array<std::string_view, 2>{"collbench", "nccl-tests"}) == 1;
       }},
      {"peak", "GB/S", "The one-way ceiling that busbw is held against [from the links, or a copy]",
       [](plan::options& o, text v) { o.method.peak = parse_rate(v); }},
      {"csv", "FILE", "Save one row for each case",
       [](plan::options& o, text v) { o.output.csv_path = v; }},
      {"samples", "FILE", "Save every rank's samples as CSV",
       [](plan::options& o, text v) { o.output.samples_path = v; }},
      {"timeline", "FILE", "Save one call's steps on all ranks, for Perfetto",
       [](plan::options& o, text v) { o.output.timeline_path = v; }},
      {"record", "LIST", "Further variables to record, and to check for an effect",
       [](plan::options& o, text v) { o.output.recorded.push_back(v); }},
      {"anonymize", "", "Leave out host names, user names and paths",
       [](plan::options& o, text) { o.output.anonymize = true; }}});
  describe(table, target, "Ranks", {
      {"ranks", "N", "Start this many ranks",
       [](plan::options& o, text v) { o.launch.ranks = parse_int(v, 1); }},
      {"g,ngpus", "N", "Start this many NCCL ranks, a GPU each",
       [](plan::options& o, text v) { o.launch.gpus = parse_int(v, 1); }},
      {"t,nthreads", "N", "And this many times as many",
       [](plan::options& o, text v) { o.launch.threads = parse_int(v, 1); }},
      {"share-gpus", "", "Let ranks share GPUs: for tests, not for figures",
       [](plan::options& o, text) { o.method.share_gpus = true; }},
      {"launcher", "PATH", "The mpiexec to use [the linked MPI's]",
       [](plan::options& o, text v) { o.launch.launcher = v; }},
      {"print-launcher", "", "Print that one's path"},
      {"debug", "RANK", "Put this rank under a debugger, and never time out",
       [](plan::options& o, text v) { o.launch.debugged = parse_int(v, 0); }},
      {"debugger", "COMMAND", "That debugger, to which -p PID is appended [gdb]",
       [](plan::options& o, text v) { o.launch.debugger = v; }},
      {"launches", "N", "Launch this often, and take intervals across launches",
       [](plan::options& o, text v) { o.launch.launches = parse_whole(v, 1, 100'000); }},
      {"out", "DIR", "Keep those launches in this folder",
       [](plan::options& o, text v) { o.launch.launches_folder = v; }}});
  describe(table, target, "", {{"h,help", "", "Print this text"}, {"version", "", "Print the version"}});
}
// clang-format on

/// nccl-tests' options that have no counterpart here. Each takes the value that changes nothing, so that a
/// pasted command runs, and otherwise says what to do.
inline void describe_without_counterpart(option_table& table) {
  for (const std::array<const char*, 3>& row : std::initializer_list<std::array<const char*, 3>>{
           {"p,parallel_init", "0", "each rank is a process, and sets itself up"},
           {"y,stream_null", "0", "calls always go to a stream of their own"},
           {"C,report_cputime", "0", "a time always includes the call's completion"},
           {"J,output_file", "", "--benchmark_out=FILE writes JSON, and --csv FILE a table"},
           {"x,cta_policy", "0", "NCCL_CTA_POLICY in the environment does that"},
           {"D,device_implementation", "0", "a kernel of your own is an algorithm; see examples/one_shot.cu"},
           {"V,device_cta_count", "16", "that would be a parameter of your own algorithm"},
           {"M,memory_report", "0", "there is no report of GPU memory"},
           {"I,per_iter_timing", "0",
            "every row has an interval and p99, and --samples FILE saves all samples"},
           {"K,per_iter_skip", "0", "-w sets the calls that are left out"}}) {
    table.value(row[0], "N", nullptr, [neutral = row[1], instead = row[2]](option_table::text v) {
      if (v != neutral) throw usage_error(concat("nccl-tests has this option, but here ", instead));
    });
  }
}

/// The table's readers write to `o`.
inline option_table sweep_option_table(plan::options& o) {
  option_table table;
  describe_selection(table, o);
  describe_method(table, o);
  describe_output_and_launch(table, o);
  describe_without_counterpart(table);
  return table;
}

}  // namespace collbench::detail::app
