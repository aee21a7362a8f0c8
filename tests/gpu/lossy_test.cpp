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

TEST_CASE("inputs and references from a GPU give the errors that those from the host give", "[lossy]") {
  const std::string options =
      " -d f32,f64 -o sum,prod,max --algorithm ring --inputs normal:0.5,uniform:0.5:1,sparse:0.5 --sizes "
      "48K "
      "--mode latency -n 3 -w 1 ";
  const measured host = measure("collbench all_reduce reduce_scatter" + options + "--ranks 3");
  const measured gpu = measure("collbench all_reduce reduce_scatter" + options + "--share-gpus -g 3");
  CAPTURE(host.err, gpu.out, gpu.err);
  REQUIRE(host.rows().size() == 36);
  REQUIRE(gpu.rows().size() == 36);
  for (std::size_t i = 0; i < gpu.rows().size(); ++i) {
    CAPTURE(gpu.rows()[i].at("name"));
    // The samples take their inputs from other places in the streams.
    const double expected = host.rows()[i].at("error_rms");
    CHECK(std::abs(gpu.rows()[i].at("error_rms").get<double>() - expected) <= 0.25 * expected);
  }
}
