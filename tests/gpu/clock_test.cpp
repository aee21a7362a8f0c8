// The device's clock on a real GPU.
#include "support/catch.hpp"
#include "support/results.hpp"

using namespace support;

TEST_CASE("the device's clock times NCCL and joined streams, and skips what waits or starts early",
          "[clock]") {
  const std::string ranks = GENERATE("-g 1", "-g 2 --share-gpus");
  const measured m = measure(
      "gpu_subject all_reduce --algorithm like_nccl,joined,waits,starts_early --sizes 4K -n 6 --mode latency "
      "--clock host,device " +
      ranks);
  CAPTURE(ranks, m.out, m.err);
  CHECK(m.status == 0);
  CHECK(m.rows_with("/fresh/bytes:").size() == 4);
  const std::vector<nlohmann::json> on_device = m.rows_with("/clock:device/");
  REQUIRE(on_device.size() == 2);
  CHECK(on_device[1]["algorithm"] == "joined");
  CHECK(on_device[1]["sm_clock"] > 1e8);
  CHECK_THAT(m.out, has("it synchronises with the host") && has("where the device's clock cannot see it"));
}

TEST_CASE("graphs run behind the hold, unless their replays fill the launch queue", "[clock]") {
  const std::string command =
      "gpu_subject all_reduce --algorithm on_our_stream --sizes 4K -n 3 -g 1 --clock device ";
  CHECK(measure(command + "-G 3").rows_with("/graph:3/clock:device/").size() == 1);
  CHECK_THAT(run(program(command + "-G 5000 --mode latency")).out, has("fill the launch queue"));
}
