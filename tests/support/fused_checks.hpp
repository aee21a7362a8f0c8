#pragma once

#include "catch.hpp"
#include "fused_variants.hpp"
#include "results.hpp"

namespace support {

/// `command` starts a program that has the variants, on two ranks.
inline void check_that_fused_flaws_are_caught(const std::string& command) {
  const measured m = measure(command + " residual_sum --sizes 250 -n 6 --mode latency,pipelined");
  CAPTURE(m.out, m.err);
  CHECK(m.status == 3);
  REQUIRE(m.rows().size() == 2 * (1 + fused_flaws.size()));
  for (const nlohmann::json& row : m.rows_with("/flawless/")) {
    CHECK_THAT(row["name"], has("/width:6/") && has("240"));
    CHECK(row.value("error_rms", 1.0) < 1e-6);
  }
  const finished checked = run(program(command + " residual_sum --check-only --counts 0,6,60"));
  CAPTURE(checked.out, checked.err);
  CHECK(checked.status == 3);
  CHECK_THAT(checked.out, has("7 of 8 wrong") && !has("flawless: 1 rank") && !has("flawless: 2 ranks"));
  for (const fused_flaw& flaw : fused_flaws) {
    for (const nlohmann::json& row : m.rows_with("/" + std::string(flaw.name) + "/")) {
      CHECK_FALSE(row.contains("real_time"));
      CHECK_THAT(row.value("error_message", ""), has(std::string(flaw.message)));
    }
  }
}

}  // namespace support
