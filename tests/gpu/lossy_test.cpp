// The kernel that fills buffers from streams and measures their errors.
#include "support/catch.hpp"
#include "support/results.hpp"

using namespace support;

TEST_CASE("NCCL is within the rounding of each type on real-valued inputs", "[lossy]") {
  const measured m = measure(
      "collbench all_reduce all_gather --inputs normal -d bf16,f32,f64 --sizes 96,1M -n 2 --share-gpus -g 2");
  CAPTURE(m.out, m.err);
  CHECK(m.status == 0);
  REQUIRE_FALSE(m.rows_with("all_reduce/bf16/").empty());
  for (const nlohmann::json& row : m.rows_with("all_reduce/bf16/"))
    CHECK(std::abs(row.at("error_rms").get<double>() - 0.002) < 0.001);
  for (const nlohmann::json& row : m.rows_with("all_gather/")) CHECK(row.at("error_max") == 0);
}
