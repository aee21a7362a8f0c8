#pragma once

#include "broken.hpp"
#include "catch.hpp"
#include "results.hpp"

namespace support {

/// Runs every broken algorithm between two right ones, on two ranks.
inline void check_that_every_flaw_is_caught(const words& command) {
  const std::string flawed = collbench::detail::join({flaw_names.begin(), flaw_names.end()}, ",");
  const measured m =
      measure(command + split_words("all_reduce --sizes 64K -n 20 --algorithm native," + flawed + ",ring"));
  CHECK(m.status == 3);
  CHECK(m.outcome()["completed"] == true);
  CHECK(occurrences(m.err, "collbench:") == 1);
  CHECK_THAT(m.err, has("wrong result in 9 cases") && has("/one_wrong_element/") && has(flaw_messages[0]) &&
                        has(", got "));
  for (std::size_t i = 0; i < flaw_names.size(); ++i) {
    const nlohmann::json row = m.rows_with(flaw_names[i]).at(0);
    CAPTURE(row.dump());
    CHECK(row["error_occurred"] == true);
    CHECK_THAT(row["error_message"], has(flaw_messages[i]));
    for (const char* figure : {"busbw", "algbw", "real_time", "verdict"}) CHECK_FALSE(row.contains(figure));
  }
  const auto message = [&](const char* flaw) { return m.rows_with(flaw).at(0).value("error_message", ""); };
  CHECK_THAT(message("one_wrong_element"), has("; 1 of 16384 elements is wrong, at 5461"));
  CHECK_THAT(message("swapped_blocks"), has("; 8192 of 16384 elements are wrong, at 4096 to 12287"));
  CHECK_THAT(message("stops_working"), has("; 16384 of 16384 elements are wrong"));
  CHECK(m.rows_with("/ring/").at(0)["speedup"] > 0);
}

}  // namespace support
