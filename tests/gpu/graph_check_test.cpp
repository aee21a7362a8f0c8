// --check-only captures each contender in a graph without being asked.
#include "support/flaw_checks.hpp"

using namespace support;

TEST_CASE("a frozen counter and a failed capture are wrong, and the contenders after them still run",
          "[graph]") {
  const std::string ranks = GENERATE("1", "2");
  const finished f =
      run(program("gpu_subject --check-only --counts 64 --algorithm frozen_counter,waits,says_it_waits,raw "
                  "--share-gpus -g " +
                  ranks));
  CAPTURE(f.out, f.err);
  CHECK(f.status == 3);
  CHECK_THAT(f.out, has("replays of a graph with changed inputs") &&
                        has("cannot be captured in a CUDA graph") &&
                        has("right    all_reduce f32 sum, nccl says_it_waits") &&
                        has("special values, a graph") && has("2 of 4 wrong"));
}
