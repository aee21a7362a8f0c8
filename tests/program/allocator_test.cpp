// Timed runs on buffers from an algorithm's allocator.
#include "support/catch.hpp"
#include "support/results.hpp"

using namespace support;

TEST_CASE("contenders share an algorithm's memory, and those that misuse their peers' get no time",
          "[buffers_from]") {
  const measured m = measure(
      "slips all_reduce -d f32 -o sum --ranks 2 --sizes 64,16K -n 8 --algorithm "
      "native,reaches_over,enters_early,leaves_early,exclusive_window");
  CAPTURE(m.out, m.err);
  CHECK(m.status == 3);
  CHECK_THAT(m.out, has("allocator"));
  for (std::size_t size = 0; size < 2; ++size) {
    CHECK(m.rows_with("/native/").at(size)["allocator"] == "window");
    CHECK(m.rows_with("/exclusive_window/").at(size)["allocator"] == "exclusive_window");
    CHECK(m.rows_with("/reaches_over/").at(size)["allocator"] == "window");
    // Three algorithms count each case in the one allocator.
    CHECK(m.rows_with("/reaches_over/").at(size)["cases"] == 3 * (size + 1));
    CHECK_THAT(m.rows_with("/enters_early/").at(size).value("error_message", ""), has("before the peer has"));
  }
  CHECK_FALSE(m.rows_with("/leaves_early/").at(1).contains("real_time"));
}

TEST_CASE("beside two allocators, the other contenders keep ordinary memory", "[buffers_from]") {
  const measured m = measure(
      "slips all_reduce -d f32 -o sum --ranks 2 --sizes 16K -n 8 --inputs exact,normal --algorithm "
      "native,reaches_over,other_window");
  CAPTURE(m.out, m.err);
  CHECK(m.status == 0);
  for (std::size_t inputs = 0; inputs < 2; ++inputs) {
    CHECK_FALSE(m.rows_with("/native/").at(inputs).contains("allocator"));
    CHECK(m.rows_with("/reaches_over/").at(inputs)["allocator"] == "window");
    CHECK(m.rows_with("/other_window/").at(inputs)["allocator"] == "other_window");
  }
}
