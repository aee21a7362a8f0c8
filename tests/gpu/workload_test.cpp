#include "support/catch.hpp"
#include "support/results.hpp"

TEST_CASE("a step of mixed calls is right on NCCL", "[workload]") {
  const support::scratch_folder folder;
  const std::string file =
      support::written(folder / "mixed.csv",
                       "collective,bytes,count,type,ranks,stride,placement\n"
                       "broadcast,40,1,i64\nall_reduce,1M,4,bf16,2,1,in\nall_reduce,4K,2,bf16,2,1,in\n"
                       "reduce_scatter,4M,1,f32,2,2\nall_gather,2M,2,bf16\n");
  const support::measured m =
      support::measure("collbench --share-gpus -g 4 -n 3 --algorithm native,ring --workload " + file);
  CAPTURE(m.out, m.err);
  CHECK(m.status == 0);
  REQUIRE(m.rows_with("workload/nccl/").size() == 2);
  for (const nlohmann::json& row : m.rows()) CHECK(row.at("step_calls").size() == 5);
}

TEST_CASE("a flaw shows in a step on a GPU", "[workload]") {
  const support::scratch_folder folder;
  const std::string file =
      support::written(folder / "long.csv", "collective,bytes,count\nall_reduce,64K,40\n");
  const support::measured m =
      support::measure("gpu_subject --share-gpus -g 2 -n 1 --algorithm stops_working --workload " + file);
  CAPTURE(m.out, m.err);
  CHECK(m.status == 3);
  CHECK_THAT(m.out, has("the call was all_reduce f32 sum, 64 KiB"));
}
