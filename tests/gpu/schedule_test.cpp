// MSCCL schedules on NCCL, whose sends of this size are not buffered.
#include "support/catch.hpp"
#include "support/results.hpp"
#include "support/schedules.hpp"

using namespace support;

TEST_CASE("schedules run on NCCL, directly and in a graph", "[schedule]") {
  const scratch_folder folder;
  const std::string pairs =
      written(folder / "pairs.xml", msccl::all_pairs_all_reduce(2, true).xml("outofplace='1'"));
  const std::string swaps =
      written(folder / "swaps.xml", msccl::direct_all_to_all(2, true).xml("outofplace='1'"));
  const finished f =
      run(program("collbench all_reduce all_to_all --transport nccl --check-only --counts 4194304 "
                  "--conditions single_call,graph --group-sizes 2 --share-gpus -g 2") +
          words{"--algorithm", pairs + "," + swaps});
  CAPTURE(f.out, f.err);
  CHECK(f.status == 0);
  CHECK_THAT(f.out, has("right    all_reduce f32 sum, nccl") && has("right    all_to_all f32, nccl"));
  CHECK(occurrences(f.out, "a graph") == 2);
}
