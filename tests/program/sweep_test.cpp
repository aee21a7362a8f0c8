#include "support/catch.hpp"
#include "support/results.hpp"

using namespace support;

TEST_CASE("a sweep's rows agree with each other and with the table") {
  const measured m = measure(mpiexec(2) + program("collbench all_reduce -b 8 -e 8K -f 4"));
  REQUIRE(m.status == 0);
  CHECK(m.file["context"]["collbench_format"] == 1);
  CHECK(m.file["context"]["collbench"]["ranks"].size() == 2);
  CHECK(m.outcome()["completed"] == true);
  REQUIRE(m.rows().size() == 6);
  for (const auto& row : m.rows()) {
    const double time = row["real_time"].get<double>() * 1e-9;
    CHECK(row["algbw"].get<double>() == Approx(row["bytes"].get<double>() / time));
    CHECK(row["busbw"] == row["algbw"]);
    CHECK(row["p50_lo"] <= time * (1 + 1e-9));
    CHECK(row["p50_hi"] >= time * (1 - 1e-9));
    CHECK(row["p99"] >= time);
    CHECK(row["samples"] >= 6);
    CHECK(row["iterations"] == row["samples"]);
    CHECK((row["converged"] == 1) ==
          (std::max(row["p50_hi"].get<double>() - time, time - row["p50_lo"].get<double>()) <= 0.02 * time));
  }
  CHECK_THAT(m.out, has("2 ranks on 1 host") && has("latency mode") && has("busbw GB/s") && has("8 KiB") &&
                        has("µs at 8 B; peak busbw") && !has("\r"));
}

TEST_CASE("every collective runs in each placement, mode and use of buffers") {
  const measured m = measure(
      "collbench --ranks 2 --sizes 96,40K --placement out,in --mode latency,pipelined --buffers fresh,reused "
      "-n 3");
  CHECK(m.status == 0);
  CHECK(m.rows().size() == (11 * 2 * 2 + 4 * 2 + 1) * 4);
  CHECK(m.outcome()["skipped"].size() == (4 * 2 + 1) * 4);
  for (const auto& row : m.rows()) CHECK(row["samples"] == 3);
  CHECK(m.rows_with("all_reduce/f32/sum/mpi/native/world/inherit/in/pipelined/fresh/bytes:96/")
            .at(0)["iterations"] > 3);
  CHECK_THAT(
      m.out,
      has("skipped ping_pong f32, mpi native, in place, from 96 B to 40 KiB: it has no form in place"));
}

TEST_CASE("rotating buffers stay right after going round") {
  const measured m =
      measure("collbench reduce_scatter --ranks 2 --sizes 16M --placement out,in --buffers rotating -n 20");
  CHECK(m.status == 0);
  CHECK(m.rows().size() == 2);
}

TEST_CASE("the bus factor uses the number of ranks") {
  const int ranks = GENERATE(1, 3, 4);
  const measured m = measure("collbench allreduce --sizes 1K -n 2 -w 0 --ranks " + std::to_string(ranks));
  CHECK(m.status == 0);
  CHECK(m.rows().at(0)["ranks"] == ranks);
  CHECK(m.rows().at(0)["busbw"].get<double>() ==
        Approx(m.rows().at(0)["algbw"].get<double>() * 2 * (ranks - 1) / ranks));
  CHECK(occurrences(m.out, "nothing is communicated") == (ranks == 1 ? 1U : 0U));
}

TEST_CASE("a size beyond memory is skipped, and the others run", "[allocator]") {
  const measured m = measure("collbench all_gather --ranks 2 -d f64 --sizes 1K,64T");
  CHECK(m.status == 0);
  CHECK(m.rows().size() == 1);
  CHECK_THAT(m.outcome()["skipped"].at(0)["reason"], has("do not fit") || has("beyond int"));
  const finished limited =
      run(words{"prlimit", "--as=6000000000"} + program("collbench broadcast --ranks 2 --sizes 1K,7G"));
  CHECK(limited.status == 0);
  CHECK_THAT(limited.out, has("at 7 GiB: the buffers do not fit in the free host memory"));
}

TEST_CASE("a sample is the slowest rank's, and that rank is named") {
  const scratch_folder folder;
  const measured m =
      measure(mpiexec(2) +
              program("subject all_reduce --algorithm slow --sizes 1K -n 5 --samples " + folder / "s.csv"));
  CHECK(m.rows().at(0)["p50_lo"] >= 0.002);
  const std::string samples = read_file(folder / "s.csv");
  CHECK(samples.starts_with("name,repetition,sample,rank,seconds\n"));
  CHECK(occurrences(samples, "/manual_time\",0,") == 10);
  CHECK_THAT(samples, has("\",0,4,1,"));

  const measured lagging =
      measure(mpiexec(2) + program("subject all_reduce --algorithm lags --sizes 1K -n 40"));
  CHECK(lagging.rows().at(0)["slowest_rank"] == 1);
  CHECK_THAT(lagging.out, has("Rank 1 was consistently the slowest"));
}

TEST_CASE("a comparison gives each challenger a speed-up and a verdict") {
  const measured m =
      measure(mpiexec(2) + program("subject all_reduce --algorithm native,very_slow --sizes 1K -w 0 -n 1"));
  REQUIRE(m.rows().size() == 2);
  CHECK(m.rows()[0]["speedup"] == 1);
  CHECK(m.rows()[1]["verdict"] == "undecided");
  CHECK(m.rows()[1]["baseline"] == m.rows()[0]["name"]);

  const measured decided =
      measure(mpiexec(2) + program("subject all_reduce --algorithm slow,native --sizes 1K -n 40"));
  CHECK(decided.rows().at(1)["verdict"] == "faster");
  CHECK(decided.rows().at(1)["speedup_lo"] > 1);
  CHECK_THAT(decided.out, has("native against slow: faster at 1 KiB."));
}

TEST_CASE("progress shows on a terminal") {
  const std::string command =
      collbench::detail::join(program("collbench all_reduce --ranks 2 --sizes 8,16"), "' '");
  CHECK_THAT(run({"script", "-qec", "'" + command + "'", "/dev/null"}).out,
             has("[2/2] all_reduce f32 sum 16 B, about ") && has(" s left\r"));
}

TEST_CASE("--time ends a wait for a precision that never comes, and says when it was too short") {
  const measured m = measure("collbench all_reduce --sizes 8,16 --precision 0.0001% --time 0.2");
  CHECK(m.status == 0);
  CHECK(m.rows().at(1)["converged"] == 0);
  CHECK_THAT(m.out, has("allow more with --time"));

  const measured late = measure("collbench all_reduce --sizes 8 --time 0 --benchmark_min_time=0.15");
  CHECK(late.rows().at(0)["samples"] >= 6);
  CHECK_THAT(late.err, has("not --time 0:"));
}
