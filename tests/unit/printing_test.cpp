// The outputs of a run, from made-up results and without ranks.
#include <collbench/detail/model/results_file.hpp>
#include <collbench/detail/output/outputs.hpp>

#include "support/catch.hpp"
#include "support/plans.hpp"
#include "support/process.hpp"

using namespace collbench;
using namespace collbench::detail;

namespace {

/// A run on two ranks that writes all its outputs into a folder.
struct printed_run {
  explicit printed_run(const std::string& arguments, output::output_request request = {},
                       bool on_terminal = false)
      : cases(plan_for(arguments)),
        terminal(std::fopen((folder / "terminal").c_str(), "w")),
        out(cases, with_files(std::move(request)), on_terminal, terminal) {
    out.begin(output::benchmark_context(), facts);
  }
  printed_run(const printed_run&) = delete;
  printed_run& operator=(const printed_run&) = delete;
  ~printed_run() { std::fclose(terminal); }

  [[nodiscard]] output::output_request with_files(output::output_request request) const {
    request.benchmark.out = folder / "json";
    request.output.csv_path = folder / "csv";
    return request;
  }

  [[nodiscard]] std::string text(const std::string& name) const { return support::read_file(folder / name); }
  [[nodiscard]] nlohmann::json rows() const { return nlohmann::json::parse(text("json"))["benchmarks"]; }

  support::scratch_folder folder{};
  model::job_facts facts{.host_of_rank = {"a", "a"},
                         .cpus_of_rank = {"0", "1"},
                         .process_of_rank = {"7", "8"},
                         .gpu_of_rank = {},
                         .gpu_slot_of_rank = {},
                         .domain_of_rank = {},
                         .hosts = {"a"},
                         .libraries = {},
                         .sharing = {},
                         .origin = {},
                         .hide = {}};
  plan::run_plan cases;
  std::FILE* terminal;
  output::outputs out;
};

model::result taking_seconds(double time, std::size_t bytes = 4000) {
  model::result r{.calls = 16, .bytes = bytes, .ranks = 2};
  r.estimate = {{time, {0.99 * time, 1.01 * time}, time, 2 * time, 8}, {}, true};
  return r;
}

}  // namespace

TEST_CASE("a comparison comes out as a table, JSON and CSV", "[printing]") {
  printed_run run("all_reduce --algorithm native,ring --sizes 4000");
  std::vector results{taking_seconds(2e-6), taking_seconds(1e-6)};
  results[0].baseline = results[1].baseline = "base";
  results[1].estimate.against_baseline = {2, {1.9, 2.1}, stats::verdict::faster};
  run.out.add(0, results);
  CHECK(run.out.complete() == exit_status::ok);
  CHECK_THAT(run.text("terminal"), has("        size  algorithm     time µs        ±   algbw GB/s  busbw "
                                       "GB/s  of ceiling      p99 µs   speed-up   95% interval   verdict\n"
                                       "      4000 B  native           2.00     1.0%         2.00        "
                                       "2.00           -        4.00                             baseline\n"
                                       "      4000 B  ring             1.00     1.0%         4.00        "
                                       "4.00           -        2.00      2.000    1.900-2.100   faster\n"));
  const nlohmann::json row = run.rows().at(1);
  const std::string name =
      "all_reduce/f32/sum/mpi/ring/world/inherit/out/latency/fresh/bytes:4000/manual_time";
  CHECK(row["name"] == name);
  CHECK(row["algorithm"] == "ring");
  CHECK(row["real_time"].get<double>() == Approx(1000));
  CHECK(row["time_unit"] == "ns");
  CHECK(row["verdict"] == "faster");
  const std::vector<std::string> lines = split(run.text("csv"), '\n');
  CHECK(lines.at(0) ==
        "name,collective,type,op,transport,algorithm,topology,binding,root,placement,mode,buffers,variations,"
        "repetition_index,cycle,timestamp,real_time,time_unit,iterations,bytes,ranks,algbw,busbw,p50_lo,p50_"
        "hi,mean,"
        "p99,samples,converged,speedup,speedup_lo,speedup_hi,overlap,overlap_lo,overlap_hi,compute_time,"
        "overlapped_time,ceiling,ceiling_share,baseline,verdict,chosen,ceiling_source,slowest_group,"
        "error_message,label,slower_on_average,error_rms,error_max,allocator,queuing_time,sm_clock,throttled,"
        "\"messages_sent\",\"bytes_sent\"");
  CHECK_THAT(lines.at(2),
             has(R"("ring","world","inherit",,"out","latency","fresh",,0,,,1000,ns,16,4000,2,)") &&
                 has(R"(,8,1,2,1.9,2.1,,,,,,,,"base","faster",,,,,,,,,,,)"));
}

TEST_CASE("an undecided row gives its margin, and a terminal shows the time that remains", "[printing]") {
  printed_run run("all_reduce --algorithm native,ring --sizes 4000", {}, true);
  run.out.show_progress(0, 2.2);
  std::vector results{taking_seconds(1e-6), taking_seconds(1e-6)};
  results[0].baseline = results[1].baseline = "base";
  results[1].estimate.against_baseline = {1, {0.98, 1.02}, stats::verdict::undecided, 0.0302};
  run.out.add(0, {results[0], model::relayed_result(model::relay_text(results[1]))});
  CHECK(run.out.complete() == exit_status::ok);
  CHECK_THAT(run.text("terminal"), has("4000 B, about 3 s left\r") && has("undecided   within ±3.1%\n"));
  CHECK(run.rows().at(1)["verdict_margin"] == 0.0302);
  CHECK_FALSE(run.rows().at(0).contains("verdict_margin"));
}

TEST_CASE("a user's counter reaches the terminal, the CSV and the JSON, and is read back", "[printing]") {
  printed_run run("all_reduce --algorithm ring --sizes 4000,8000");
  model::result first = taking_seconds(1e-6);
  first.chosen = "two\nlines";
  run.out.add(0, {first});
  model::result second = taking_seconds(2e-6, 8000);
  model::set_counter(second, "=sent, bytes", 12.5);
  run.out.add(1, {model::relayed_result(model::relay_text(second))});
  CHECK(run.out.complete() == exit_status::ok);
  CHECK_THAT(run.text("terminal"), has("p99 µs  =sent, bytes   chosen\n") && has(" 4.00          12.5\n"));
  const std::string csv = run.text("csv");
  CHECK_THAT(
      csv, has(",\"bytes_sent\",\"'=sent, bytes\"\n\"all_reduce/") && has("\"two\nlines\",,,,,,,,,,,,,,\n"));
  CHECK(csv.ends_with(",,12.5\n"));
  CHECK(run.rows().at(1)["=sent, bytes"] == 12.5);
  const model::results_file file = model::results_file::read(run.folder / "json");
  CHECK(file.cases.at(0).measured.user_counters.empty());
  CHECK(file.cases.at(1).measured.user_counters.at("=sent, bytes") == 12.5);
}

TEST_CASE("repetitions are aggregated, also where only some have a counter", "[printing]") {
  output::output_request request;
  request.benchmark.repetitions = 3;
  printed_run run("all_reduce --algorithm ring --sizes 4000", request);
  for (const double time : {1.0, 6.0, 2.0}) {
    model::result r = taking_seconds(time * 1e-6);
    if (time < 3) model::set_counter(r, "steps", time);
    run.out.add(0, {r});
  }
  const nlohmann::json rows = run.rows();
  REQUIRE(rows.size() == 7);
  CHECK(rows[3]["real_time"].get<double>() == Approx(3000));
  CHECK(rows[3]["steps"] == 1.5);
  CHECK(rows[4]["aggregate_name"] == "median");
  CHECK(rows[4]["real_time"].get<double>() == Approx(2000));
  CHECK(rows[6]["aggregate_unit"] == "percentage");
  CHECK(rows[6]["real_time"].get<double>() == Approx(std::sqrt(7.0) / 3));
}

TEST_CASE("nccl-tests' table has both placements on a line", "[printing]") {
  output::output_request request;
  request.output.nccl_tests_format = true;
  printed_run run("all_reduce --algorithm ring --sizes 4000 --format nccl-tests", request);
  run.out.add(0, {taking_seconds(2e-6)});
  run.out.add(1, {{.ended = model::case_status::wrong, .reason = "off by one"}});
  CHECK_THAT(run.text("terminal"), has("        4000          1000     float     sum      -1     2.00    "
                                       "2.00    2.00       0      nan     nan     nan       1\n"
                                       "# Out of bounds values : 1 FAILED\n"));
}

TEST_CASE("a wrong result has no time in any output, and decides the exit status", "[printing]") {
  printed_run run("all_reduce --algorithm native,ring --sizes 4000");
  run.out.add(0, {taking_seconds(2e-6), {.ended = model::case_status::wrong, .reason = "off by one"}});
  CHECK(run.out.complete() == exit_status::wrong_result);
  CHECK_THAT(run.text("terminal"), has("ring            WRONG: off by one\n"));
  CHECK_THAT(run.text("csv"), has(",0,,,,,,4000,,") && has("\"off by one\""));
  CHECK_FALSE(run.rows().at(1).contains("real_time"));
  const model::results_file file = model::results_file::read(run.folder / "json");
  CHECK(file.status == 3);
  CHECK(file.cases.at(1).measured.ended == model::case_status::wrong);
  CHECK(file.cases.at(1).measured.key.full_name() == file.cases.at(1).name);
}

TEST_CASE("a run fails if it measured nothing, or could not print", "[printing]") {
  output::run_tally tally;
  tally.add_skipped({"name", "family", 8, "why"});
  CHECK(tally.outcome(false).status == exit_status::bad_usage);
  tally.add_measured();
  CHECK(tally.outcome(false).status == exit_status::ok);
  CHECK(tally.outcome(true).status == exit_status::failed);
  tally.add_wrong({.ended = model::case_status::wrong});
  CHECK(tally.outcome(true).status == exit_status::wrong_result);
}
