// A function with NCCL's own signature.
#include "support/flaw_checks.hpp"

using namespace support;

TEST_CASE("NCCL's signature is accepted in both placements", "[signature]") {
  const finished f =
      run(program("gpu_subject --check-only --counts 0,1025 --algorithm like_nccl --share-gpus -g 2"));
  CAPTURE(f.out, f.err);
  CHECK(f.status == 0);
  CHECK_THAT(f.out, has("right    all_reduce f32 sum, nccl like_nccl: 8 cases"));
}
