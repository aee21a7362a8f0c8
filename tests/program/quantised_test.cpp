// The example's int8 all-reduce against its bound.
#include "support/catch.hpp"
#include "support/results.hpp"

using namespace support;

TEST_CASE("a scale that saturates in f16 passes at normal and is wrong on small values", "[quantised]") {
  const measured m = measure(
      "slips all_reduce --ranks 2 --algorithm int8,int8_f16_scale --sizes 64K -n 2 --inputs "
      "normal,normal:1e-4");
  CAPTURE(m.out, m.err);
  CHECK(m.status == 3);
  REQUIRE(m.rows().size() == 4);
  for (const nlohmann::json& row : m.rows()) {
    const bool saturates = row["algorithm"] == "int8_f16_scale" && row["variations"][0] != "inputs:normal";
    REQUIRE(row.contains("real_time") != saturates);
    if (saturates) continue;
    // Rounding to 255 levels within about 2.8 deviations is off by 0.64%, and one and a half roundings count.
    CHECK(row["error_rms"] > 0.007);
    CHECK(row["error_rms"] < 0.009);
    CHECK(row["bytes_sent"] < 65536 * 0.27);
  }
}
