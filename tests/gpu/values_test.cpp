#include "support/catch.hpp"
#include "support/process.hpp"

using namespace support;

TEST_CASE("NCCL and our kernels are right on special values of every type") {
  const finished f =
      run(program("collbench all_reduce --check-only -d all -o all --algorithm native,recursive_doubling "
                  "--counts 1009 --placement out --share-gpus -g 3"));
  CAPTURE(f.out, f.err);
  CHECK(f.status == 0);
  CHECK_THAT(f.out, has("right    all_reduce f8e5m2 avg, nccl native") && has("infinity can become finite") &&
                        has("same bits on every rank: yes"));
}
