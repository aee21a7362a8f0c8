#include "support/fused_checks.hpp"

TEST_CASE("the fused kernel and the unfused calls are right", "[fused]") {
  const std::string ranks = GENERATE("1", "2", "8");
  const support::measured m =
      support::measure("fused_kernel --sizes 4K,100K -n 5 --placement out,in -G 2 --share-gpus -g " + ranks);
  CAPTURE(ranks, m.out, m.err);
  CHECK(m.status == 0);
  CHECK(m.rows().size() == 8);
  for (const nlohmann::json& row : m.rows()) CHECK(row.value("error_rms", 1.0) < 1e-6);
}

TEST_CASE("a fused algorithm's flaws show on a GPU", "[fused]") {
  support::check_that_fused_flaws_are_caught("gpu_subject --share-gpus -g 2");
}
