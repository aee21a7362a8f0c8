// Buffers from CUDA IPC, and NCCL's windows.
#include "support/catch.hpp"
#include "support/results.hpp"

using namespace support;

TEST_CASE("a kernel reads its peers' inputs directly, and NCCL runs on the same memory", "[buffers_from]") {
  const measured m = measure("one_shot -n 5 --algorithm native,no_copy --share-gpus -g 2");
  CAPTURE(m.out, m.err);
  CHECK(m.status == 0);
  CHECK(m.rows_with("/no_copy/").size() == 5);
  for (const nlohmann::json& row : m.rows()) CHECK(row["allocator"] == "cuda_ipc");
  const finished checked =
      run(program("one_shot --check-only --algorithm no_copy --counts 1,7,5000 --share-gpus -g 3"));
  CHECK(checked.status == 0);
  CHECK_THAT(checked.out, has("right    all_reduce f32 sum, nccl no_copy"));
}

TEST_CASE("under -R 2, backend() gives the window that holds the buffers", "[buffers_from]") {
  const measured m = measure("gpu_subject all_reduce --algorithm in_window --sizes 1K,4M -n 3 -R 2 -g 1");
  CAPTURE(m.out, m.err);
  CHECK(m.status == 0);
  CHECK(m.rows().size() == 2);
  for (const nlohmann::json& row : m.rows()) {
    CHECK(row["allocator"] == "ncclMemAlloc");
    CHECK(row["has_window"] == 1);
  }
  CHECK(run(program("gpu_subject all_reduce --algorithm in_window --check-only --counts 3,64 -R 2 -g 1"))
            .status == 0);
}
