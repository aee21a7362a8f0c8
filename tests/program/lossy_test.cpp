// Real-valued inputs and lossy algorithms, on ranks.
#include "support/catch.hpp"
#include "support/results.hpp"

using namespace support;

TEST_CASE("every collective is right on real-valued inputs, and has its error", "[lossy]") {
  const measured m =
      measure("collbench all --ranks 3 --inputs normal -d f32,f64 --placement out,in --sizes 4800 -n 2");
  CAPTURE(m.out, m.err);
  CHECK(m.status == 0);
  CHECK(m.rows_with("/inputs:normal/").size() > 40);
  for (const nlohmann::json& row : m.rows_with("/inputs:normal/")) CHECK(row.at("error_rms") < 1e-7);
  for (const nlohmann::json& row : m.rows_with("all_reduce/f64/")) CHECK(row.at("error_rms") > 1e-17);
}

TEST_CASE("a codec whose scale saturates passes on normal inputs, and fails on small ones", "[lossy]") {
  const measured m = measure(
      "slips reduce_scatter --ranks 2 --algorithm native,half_scale --inputs normal,normal:1e-4 --sizes 16K "
      "-n 4");
  CAPTURE(m.out, m.err);
  CHECK(m.status == 3);
  const std::vector<nlohmann::json> codec = m.rows_with("/half_scale/");
  REQUIRE(codec.size() == 2);
  CHECK(codec[0].at("error_rms") > 0.004);
  CHECK(codec[0].at("error_max") > codec[0].at("error_rms"));
  CHECK_THAT(codec[1].value("error_message", ""), has("beyond the tolerance of 2%"));
  for (const nlohmann::json& row : m.rows_with("/native/")) CHECK(row.at("error_rms") < 1e-7);
}

TEST_CASE("--check-only holds a lossy algorithm to its bound, and finds the usual slips on real values",
          "[lossy]") {
  const finished lossy =
      run(program("slips reduce_scatter --ranks 2 --check-only --counts 1,64,1009 --algorithm half_scale"));
  CAPTURE(lossy.out, lossy.err);
  CHECK(lossy.status == 0);
  CHECK_THAT(lossy.out, has("inputs:normal"));
  const finished slips = run(
      program("slips --ranks 2 --check-only --inputs normal --counts 64,200000 --placement out --algorithm "
              "forgets_receive,forgets_sends,skips_repeats,into_scratch"));
  CAPTURE(slips.out, slips.err);
  CHECK_THAT(slips.out, has("4 of 4 wrong") && has("--inputs normal"));
}
