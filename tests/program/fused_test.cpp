// Every buffer of a fused collective is checked.
#include "support/fused_checks.hpp"

TEST_CASE("a fused algorithm's flaws show in sweeps and in the check", "[fused]") {
  support::check_that_fused_flaws_are_caught("slips --ranks 2");
}

TEST_CASE("a fused collective runs with each placement and use of buffers", "[fused]") {
  const support::measured m = support::measure(
      "slips --ranks 3 residual_sum --algorithm flawless --sizes 8,100K -n 8 --placement out,in "
      "--buffers fresh,reused --mode pipelined");
  CAPTURE(m.out, m.err);
  CHECK(m.status == 0);
  CHECK(m.rows().size() == 4);
  CHECK_THAT(m.out, has("left out 8 B, which rounds to nothing"));
}
