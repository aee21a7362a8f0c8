// A workload's CSV, the step that is planned from it, and the logs and traces that it is made from.
#include <collbench/detail/output/step_lines.hpp>
#include <collbench/detail/plan/step_planner.hpp>

#include "support/catch.hpp"
#include "support/plans.hpp"
#include "support/process.hpp"
#include "support/skip.hpp"
#include "workload/recordings.hpp"

namespace collbench::detail {
namespace {

plan::run_plan step_plan(const std::string& csv, const std::string& arguments = "", int ranks = 4) {
  plan::options o = options_for(trimmed("--workload runs/model.csv " + arguments));
  o.selection.workload.text = csv;
  return plan::step_planner(usual_entries(), o.selection, ranks).make();
}

/// The step's calls, in order.
std::string calls_of(const plan::run_plan& planned) {
  const plan::workload_step& step = *planned.comparisons.at(0).step;
  std::vector<std::string> calls;
  calls.reserve(step.order.size());
  for (const std::size_t k : step.order) calls.push_back(step.calls[k].description());
  return join(calls, "; ");
}

recording recording_of(std::string_view text) {
  const support::scratch_folder folder;
  return read_recording(support::written(folder / "input", text));
}

/// Without the header.
std::string rows_imported_from(std::string_view text) {
  const std::string csv = workload_csv(recording_of(text).calls);
  return csv.substr(csv.find('\n') + 1);
}

std::string logged_call(std::string_view process, std::string_view name, std::string_view arguments,
                        std::string_view comm = "0xa", std::string_view output = "0x9000") {
  return concat(process, " NCCL INFO ", name, ": opCount 0 sendbuff 0x1000 recvbuff ", output, " ", arguments,
                " comm ", comm, " [nranks=2] stream (nil)\n");
}

std::string traced_call(std::string_view category, int start, std::string_view name, int in, int out) {
  return concat(
      R"({"cat": ")", category, R"(", "ts": )", start, R"(, "args": {"Collective name": ")", name,
      R"(", "dtype": "BFloat16", "Group size": 2, "Process Group Ranks": "[1, 5]", "In msg nelems": )", in,
      R"(, "Out msg nelems": )", out, "}}");
}

TEST_CASE("a step keeps its order and its repeats", "[workload]") {
  const plan::run_plan planned = step_plan(
      "collective,bytes,count,type,op,ranks,stride,root,placement\n"
      "all_reduce,1K,2,i32,max,,,,in\nAllGather,64,1,,,2,2\nbroadcast,8,1,,,,,3\nall_reduce,1024,1,i32,max,4,"
      ",,in\n");
  CHECK(calls_of(planned) ==
        "all_reduce i32 max, 1 KiB, in place; all_reduce i32 max, 1 KiB, in place; all_gather f32, 64 B, "
        "groups "
        "of 2 with stride 2; broadcast f32, 8 B, root 3; all_reduce i32 max, 1 KiB, in place");
  const plan::comparison& compared = planned.comparisons.at(0);
  CHECK(compared.step->calls.size() == 3);
  CHECK(compared.contenders.at(0).name ==
        "workload/mpi/native/world/inherit/out/pipelined/fresh/step:model/bytes:3144");
  CHECK(model::key_from_name(compared.contenders[0].full_name()) == compared.key("mpi", "native"));
  machine job;
  job.host_of_rank.resize(4);
  std::vector<int> groups;
  groups.reserve(4);
  for (const membership& m : compared.step->calls[1].alone.topology.assign(job)) groups.push_back(m.group);
  CHECK(groups == std::vector{0, 1, 0, 1});
}

TEST_CASE("a workload reads alike however it was saved", "[workload]") {
  const std::string saved = GENERATE(
      "\xEF\xBB\xBF"
      "collective,bytes,count,type,ranks\r\nall_reduce,1024,1,,2\r\n\r\n",
      "My model\n\nCollective;Bytes;Count;Group size\n\"AllReduce\";1 KiB;1;2.0\n;;;",
      "ranks\ttype\tcollective\tbytes\r2\t\tall_reduce\t1K # attention\r");
  CHECK(calls_of(step_plan(saved)) == "all_reduce f32 sum, 1 KiB, groups of 2");
}

TEST_CASE("a workload that cannot be read gets its line and the cause", "[workload]") {
  const auto refuses = [](const std::string& row, const std::string& cause) {
    CHECK_THROWS_WITH(step_plan("collective,bytes,count,ranks,root\nall_reduce,8,1\n" + row),
                      has("model.csv, line 3: " + cause));
  };
  refuses("all_redcue,8,1", "unknown collective 'all_redcue'");
  refuses("all,8,1", "unknown collective 'all'");
  refuses("all_reduce,-8,1", "-8 is negative");
  refuses("all_reduce,1.024,1", "'1.024' is ambiguous");
  refuses("all_reduce,1,024,1,2,0", "it has 6 cells");
  refuses("all_reduce,8", "the count is missing");
  refuses("all_reduce,8,10000000", "the step has more than 10000000 calls");
  refuses("broadcast,8,1,2,2", "the group has no rank 2");
  refuses("all_reduce,8,1,64", "groups of 64 need a multiple of 64 ranks, and the job has 4; --fit-groups");
  CHECK_THROWS_WITH(step_plan("all_reduce,8,1\n"), has("no line that names the columns"));
  CHECK_THROWS_WITH(step_plan("collective,bytes,count\n"), has("has no calls"));
  CHECK_THROWS_WITH(options_for("--workload a.csv --sizes 8"), has("--sizes would have no effect"));
  CHECK_THROWS_WITH(options_for("--shrink 2"), has("it belongs to --workload"));
}

TEST_CASE("a scaled step says so in its name", "[workload]") {
  const plan::run_plan planned = step_plan(
      "collective,bytes,count,type,ranks,stride\nall_gather,1G,1,bf16,64,2\nall_reduce,4,1,bf16,2,1\n",
      "--fit-groups --shrink 1024 -d f32");
  CHECK(calls_of(planned) == "all_gather f32, 1 MiB; all_reduce f32 sum, 4 B, groups of 2");
  CHECK_THAT(planned.comparisons[0].contenders[0].name,
             has("/step:model/groups:64x2to4/shrunk:1024/as:f32/"));
}

TEST_CASE("the default makes the calls that a contender lacks", "[workload]") {
  const std::string csv = "collective,bytes,count\nbroadcast,8,2\nall_reduce,64,3\n";
  const plan::run_plan planned = step_plan(csv, "--algorithm rabenseifner,native,native");
  CHECK(labels_in(planned) == std::vector<std::string>{"rabenseifner", "native", "native#2"});
  const plan::workload_step& step = *planned.comparisons[0].step;
  CHECK(step.stand_ins == std::vector<std::string>{"native for broadcast (2 of 5 calls)", "", ""});
  CHECK(step.calls[0].made_by == std::vector<std::size_t>{0, 0, 1});
  CHECK(step.calls[1].algorithm_of(0).label == "rabenseifner");

  const plan::run_plan narrow = step_plan("collective,bytes,count,type\nall_reduce,64,1,bf16\n");
  CHECK(narrow.comparisons.empty());
  CHECK_THAT(narrow.skipped.at(0).reason, has("-d f32"));
}

TEST_CASE("the lines under a step name its costliest calls and the gain", "[workload]") {
  model::result r{.step_shares = {{"small", 10, "native", 10e-6, "ring", 5e-6},
                                  {"large", 1, "native", 300e-6, "", 300e-6}}};
  r.estimate.time.median = 800e-6;
  model::result slower = r;
  slower.estimate.time.median = 900e-6;
  slower.estimate.against_baseline =
      stats::speedup_estimate{.speedup = 0.9, .outcome = stats::verdict::slower};
  const std::string text = output::step_lines({{"native", r}, {"ring", slower}});
  CHECK(text.find("large    75%") < text.find("small    25%"));
  CHECK_THAT(text, has("would save about 12.5% of the step of native, or 100.00 µs."));
}

TEST_CASE("NCCL's log gives the calls of one rank", "[workload]") {
  const std::string arguments = "count 8 datatype 9 op 2 root 0";
  std::string log;
  for (const std::string process : {"a:1:1 [0]", "b:1:1 [0]", "  7.5 0a:1:2 [0]", "a:2:2 [1]"})
    log += logged_call(process, "AllReduce", arguments);
  log += logged_call("[1,0]<stdout>:a:1:1 [0]", "AllGather", arguments, "0xb", "0xff0");
  log += logged_call("a:1:1 [0]", "Broadcast", "count 3 datatype 4 op 0 root 1");
  CHECK(
      rows_imported_from(log) ==
      "all_reduce,16,2,bf16,max,2,1,0,out\nall_gather,32,1,bf16,,2,1,0,in\nbroadcast,24,1,i64,,2,1,1,out\n");
  CHECK_THROWS_WITH(recording_of(log + logged_call("a:1:1 [0]", "Reduce", "count 3 datatype 77 op 0 root 1")),
                    has("input, line 7: datatype: '77'"));
}

TEST_CASE("a process with two GPUs gives each call once", "[workload]") {
  const std::string arguments = "count 1 datatype 7 op 0 root 0";
  const auto calls = [&](std::string_view second_device) {
    return logged_call("a:1:1 [0]", "AllReduce", arguments) +
           logged_call(concat("a:1:1 ", second_device), "AllReduce", arguments, "0xb");
  };
  const auto made_on = [](std::string_view comm, int gpu) {
    return concat("a:1:7 [0] NCCL INFO comm ", comm, " rank 0 nranks 2 cudaDev ", gpu, " - Init COMPLETE\n");
  };
  CHECK(recording_of(made_on("0xa", 0) + made_on("0xb", 1) + calls("[0]")).calls.size() == 1);
  CHECK(recording_of(made_on("0xa", 0) + made_on("0xb", 0) + calls("[1]")).calls.size() == 2);
  CHECK(recording_of(calls("[1]")).calls.size() == 1);
  CHECK(recording_of(calls("[0]")).calls.size() == 2);
}

TEST_CASE("sends to every rank are an all-to-all, and others are left out", "[workload]") {
  std::string log;
  for (const int peer : {0, 1, 1}) {
    for (const char* name : {"Send", "Recv"})
      log += logged_call("a:1:1 [0]", name, concat("count 4 datatype 7 op 0 root ", peer));
  }
  CHECK(rows_imported_from(log) == "all_to_all,32,1,f32,,2,1,0,out\n");
  CHECK(recording_of(log).left_out.at(std::string(transfers_left_out)) == 2);
}

TEST_CASE("a trace gives each call once, in the order of time", "[workload]") {
  const std::string trace =
      concat("\n{\"traceEvents\": [",
             join({traced_call("cpu_op", 30, "_reduce_scatter_base", 8, 4),
                   traced_call("kernel", 31, "_reduce_scatter_base", 8, 4),
                   traced_call("cpu_op", 32, "wait", 0, 0), traced_call("cpu_op", 10, "allreduce", 5, 5),
                   R"({"cat": "user_annotation", "name": "ProfilerStep#3", "ts": 20})",
                   R"({"cat": "user_annotation", "name": "ProfilerStep#2", "ts": 5})"},
                  ",\n"),
             "]}");
  CHECK(rows_imported_from(trace) ==
        "all_reduce,10,1,bf16,sum,2,4,0,in\nreduce_scatter,16,1,bf16,sum,2,4,0,out\n");
  recording second = recording_of(trace);
  second.keep_step(2);
  REQUIRE(second.calls.size() == 1);
  CHECK(second.calls[0].collective == "reduce_scatter");
  CHECK_THROWS_WITH(recording_of(trace.substr(0, trace.size() - 5)), has("at line 7"));
}

TEST_CASE("an AICB file gives its first stage, with the strides of its groups", "[workload]") {
  const std::string header = "comm_type,comm_group,comm_group_size,msg_size,stage\n";
  const std::string stage =
      header +
      "CommType.reduce_scatter_tensor,CommGroup.dp_group,4,4096.0,step\n"
      "CommType.epoch_end,None,None,0,\nCommType.computation,None,None,((1,2),(2,3)),x\n"
      "CommType.isend,CommGroup.pp_group,2,8,x\nCommType.all_reduce,CommGroup.tp_group,2,8,x\n";
  CHECK(rows_imported_from("[ pp_stage0: [rank0] ]\n" + stage + "[ pp_stage1: [rank1] ]\n" + stage) ==
        "reduce_scatter,4096,1,,sum,4,2,0,in\nall_reduce,8,1,,sum,2,1,0,in\n");
  CHECK(recording_of(stage).step_starts == std::vector<std::size_t>{0, 1});
  CHECK_THROWS_WITH(recording_of(header + "CommType.gossip,None,2,8,x\n"), has("line 2: unknown comm_type"));
}

TEST_CASE("real logs and traces give their calls", "[workload][data]") {
  const std::string folder = environment("COLLBENCH_TEST_DATA").value_or("") + "/workloads/";
  SKIP_UNLESS(std::filesystem::is_directory(folder), "COLLBENCH_TEST_DATA names no folder with workloads");
  CHECK(read_recording(folder + "nccl_2.27.7_coll_2ranks.log").calls.size() == 495);
  CHECK(read_recording(folder + "kineto_ddp_2ranks.json.gz").calls.size() == 21);
  CHECK(read_recording(folder + "aicb_llama7b_megatron_tp2.csv").calls.size() == 147);
}

}  // namespace
}  // namespace collbench::detail
