// Planning with --clock, --l2 and --profile.
#include "support/catch.hpp"
#include "support/plans.hpp"

using namespace collbench::detail;

TEST_CASE("the host's clock leaves a case's name alone, and the device's needs a GPU", "[clock_options]") {
  const plan::run_plan both = plan_for("all_reduce --sizes 1K --clock host,device");
  REQUIRE(both.comparisons.size() == 1);
  CHECK(both.comparisons[0].contenders.at(0).name ==
        plan_for("all_reduce --sizes 1K").comparisons.at(0).contenders.at(0).name);
  REQUIRE(both.skipped.size() == 1);
  CHECK_THAT(both.skipped[0].name, has("/fresh/clock:device/bytes:1024"));
  CHECK_THAT(both.skipped[0].reason, has("mpi has no GPU stream"));
}

TEST_CASE("options that a clock or a profile would ignore are refused", "[clock_options]") {
  CHECK_THROWS_WITH(options_for("--clock gpu"), has("device"));
  for (const std::string mode : {"--mode blocking", "-z 1", "--mode latency,overlap"})
    CHECK_THROWS_WITH(options_for("--clock host,device " + mode), has("needs latency or pipelined mode"));
  for (const std::string clocks : {"--seed 2", "--clock host,device"})
    CHECK_THROWS_WITH(options_for("--l2 cold " + clocks), has("needs --clock device"));
  CHECK_THROWS_WITH(options_for("--check-only --clock device"), has("times nothing"));
  for (const std::string idle : {"-n 5", "--clock device", "--benchmark_out=r.json", "--check-only", "-T 9"})
    CHECK_THROWS_WITH(options_for("--profile " + idle), has("leaves the measuring to the profiler"));
  CHECK(options_for("--profile -w 3").method.hang_after(0) == 0);
}
