#include "support/catch.hpp"
#include "support/results.hpp"

using namespace support;

namespace {

double microseconds_in(const nlohmann::json& row) { return row.at("real_time").get<double>() / 1e3; }

}  // namespace

TEST_CASE("latency mode starts by the clock, unless it is told not to or ranks share CPUs") {
  const std::string sweep = "collbench broadcast --sizes 8 -n 50 --ranks ";
  const measured by_clock = measure(sweep + "2");
  CHECK(by_clock.rows()[0].contains("late_starts") !=
        by_clock.file["context"]["collbench"]["oversubscribed"].get<bool>());
  CHECK(by_clock.rows()[0]["samples"] == 50);
  const measured by_barrier = measure(sweep + "2 --start barrier");
  CHECK_THAT(by_barrier.rows()[0]["name"], has("/latency/fresh/start:barrier/"));
  CHECK_FALSE(by_barrier.rows()[0].contains("late_starts"));
  CHECK_FALSE(measure(split_words("taskset -c 0") + mpiexec(2) + split_words("taskset -c 0") +
                      program("collbench broadcast --sizes 8 -n 5"))
                  .rows()
                  .at(0)
                  .contains("late_starts"));
}

TEST_CASE("under a late arrival, time runs from that arrival") {
  const measured m = measure(mpiexec(2) + program("subject all_reduce --algorithm as_told --sizes 8 -n 20 "
                                                  "--arrival together,late:5ms,late:5ms:0,random:5ms"));
  REQUIRE(m.rows().size() == 4);
  CHECK_THAT(m.rows()[2]["name"], has("/arrival:late:5000us:0/"));
  CHECK(m.rows()[0].contains("ceiling"));
  CHECK_FALSE(m.rows()[1].contains("ceiling"));
  for (const nlohmann::json& row : m.rows()) CHECK(microseconds_in(row) == Approx(100).epsilon(0.5));
}

TEST_CASE("the late rank is the one that was named") {
  const scratch_folder folder;
  // The root of a small broadcast has left long before the other rank comes.
  const measured m = measure("collbench broadcast --ranks 2 --sizes 8 -n 9 --arrival late:2ms:1 --samples " +
                             folder / "s.csv");
  CHECK(m.status == 0);
  CHECK(occurrences(read_file(folder / "s.csv"), ",0,0\n") >= 7);
  CHECK(occurrences(read_file(folder / "s.csv"), ",1,0\n") == 0);
}

TEST_CASE("--method fills in what the user has left open") {
  for (const auto& [options, name] :
       {std::pair{"osu", "/latency/reused/start:barrier/over:mean/"},
        std::pair{"IMB", "/latency/reused/unaligned:4/start:barrier/over:slowest_mean/"},
        std::pair{"nccl-tests", "/pipelined/rotating/over:mean/"},
        std::pair{"osu -a 3 --buffers fresh --start clock", "/latency/fresh/bytes"}})
    CHECK_THAT(
        run(program(std::string("collbench all_reduce --sizes 8 --benchmark_list_tests --method ") + options))
            .out,
        has(name));
  const auto lagging = [](const std::string& method) {
    return microseconds_in(
        measure(mpiexec(2) + program("subject all_reduce --algorithm lags --sizes 8 -n 3 --method " + method))
            .rows()
            .at(0));
  };
  CHECK(lagging("imb") == Approx(10'000).epsilon(0.25));
  CHECK(lagging("osu") == Approx(5'000).epsilon(0.25));
}

TEST_CASE("a wrong arrival or start is refused") {
  for (const auto& [options, cause] :
       {std::pair{"--arrival late:50", "needs a unit"},
        std::pair{"--arrival late:1us:1", "no rank 1 in a group of 1"},
        std::pair{"--arrival random:2s", "between 1ns and 1s"},
        std::pair{"--arrival late:1us --mode pipelined", "needs latency mode"},
        std::pair{"--arrival late:1us -a 0", "needs -a 1 or -a 3"},
        std::pair{"--start clock --mode pipelined", "belongs to --mode latency"}}) {
    const finished f = run(program(std::string("collbench all_reduce ") + options));
    CHECK(f.status == 2);
    CHECK_THAT(f.err, has(cause));
  }
}
