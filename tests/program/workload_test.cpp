// A workload's step, as a user runs it.
#include "support/catch.hpp"
#include "support/results.hpp"

TEST_CASE("a step of mixed calls gets a row for each contender, which reports read", "[workload]") {
  const support::scratch_folder folder;
  const std::string file = support::written(folder / "mixed.csv",
                                            "collective,bytes,count,type,ranks,stride,placement\n"
                                            "all_reduce,4K,3,,2,2,in\nbroadcast,8,1,i64\nbarrier,0,1\n"
                                            "all_reduce,100,2,,2,2,in\nall_gather,1K,1,u8,2\n");
  const support::measured m = support::with_results(
      support::run(support::program("collbench --ranks 4 -n 3 --algorithm native,ring --workload " + file +
                                    " --benchmark_out=" + folder / "r.json")),
      folder / "r.json");
  CAPTURE(m.out, m.err);
  CHECK(m.status == 0);
  REQUIRE(m.rows_with("workload/mpi/").size() == 2);
  const nlohmann::json& ring = m.rows()[1];
  CHECK(ring.at("bytes") == 3 * 4096 + 8 + 200 + 1024);
  CHECK(ring.contains("verdict"));
  CHECK_THAT(ring.at("chosen").get<std::string>(), has("native for broadcast, barrier (2 of 8 calls)"));
  CHECK(ring.at("step_calls").size() == 5);
  CHECK_THAT(m.out, has("Picking the best for each call"));
  const support::finished report = support::run(support::program("collbench report " + folder / "r.json"));
  CHECK(report.status == 0);
  CHECK_THAT(report.out, has("step:mixed") && has("mpi ring uses native for"));
}

TEST_CASE("a contender that is wrong only within a step, or leaves work behind, gets no time", "[workload]") {
  const support::scratch_folder folder;
  const std::string file = support::written(folder / "step.csv",
                                            "collective,bytes,count\nall_to_all,64,1\nall_to_all,4K,1\nsend_"
                                            "recv,8,2\nsend_recv,256,1\nbroadcast,8,1\n");
  const support::measured m = support::measure(
      "slips --ranks 2 -n 3 --algorithm keeps_first_count,forgets_receive,forgets_after_change,native "
      "--workload " +
      file);
  CAPTURE(m.out, m.err);
  CHECK(m.status == 3);
  REQUIRE(m.rows().size() == 4);
  CHECK_THAT(m.rows()[0].value("error_message", ""),
             has("the call was all_to_all f32, 4 KiB, among calls 1 to 6"));
  CHECK_THAT(m.rows()[1].value("error_message", ""),
             has("the call was send_recv f32, 8 B, by forgets_receive"));
  CHECK_THAT(m.rows()[2].value("error_message", ""), has("the call was send_recv") && has("is right alone"));
  CHECK(m.rows()[3].at("real_time") > 0);
}

TEST_CASE("a step's memory follows its largest call", "[workload]") {
  const support::scratch_folder folder;
  const std::string file =
      support::written(folder / "long.csv", "collective,bytes,count\nall_reduce,2M,200\n");
  const support::measured m = support::measure("collbench -n 1 --workload " + file);
  CAPTURE(m.out, m.err);
  CHECK(m.status == 0);
  // All its calls' buffers would take 800 MiB.
  CHECK(m.peak_bytes < 400U << 20U);
}
