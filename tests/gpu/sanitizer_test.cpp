// Our kernels under compute-sanitizer, which follows the ranks that a program starts.
#include <deque>

#include "support/catch.hpp"
#include "support/results.hpp"

using namespace support;

namespace {

/// NCCL's own kernels are left out, and so are the errors of the calls with which it probes the GPU.
words sanitized(const std::string& tool, const std::string& command) {
  return split_words(
             "compute-sanitizer --error-exitcode 99 --report-api-errors no --kernel-name kns=collbench "
             "--kernel-name kns=add_all_inputs --tool " +
             tool) +
         program(command + " --share-gpus -T 90");
}

}  // namespace

TEST_CASE("compute-sanitizer finds a stray write, and nothing else", "[sanitizer]") {
  const std::string every_type =
      "collbench all_reduce -g 2 --algorithm ring -d all -o all --sizes 33000 --mode latency -n 1 -w 1";
  // Each wait for the peer costs a time slice of the GPU, which the sanitizer makes long.
  const std::string one_shot =
      "one_shot -g 2 --check-only --algorithm one_shot --counts 5000 --group-sizes 2 --conditions "
      "single_call";
  // Only these kernels use shared memory.
  const std::string real_values =
      "collbench all_reduce -g 1 --inputs normal -d bf16,f64 --sizes 33000 -n 1 -w 1";
  // Loading NCCL takes the sanitizer 20 s, so they run at once.
  std::deque<process> runs;
  for (const words& command :
       {sanitized("memcheck", every_type), sanitized("initcheck", every_type),
        sanitized("memcheck", one_shot), sanitized("synccheck", one_shot),
        sanitized("memcheck", "collbench -g 2 --check-only --counts 0,1025 -d f16 --algorithm native,direct"),
        sanitized("memcheck", "collbench all_reduce -g 1 --sizes 3M --mode overlap -n 1"),
        sanitized("memcheck", real_values), sanitized("racecheck", real_values)})
    runs.emplace_back(command);
  const finished stray = run(sanitized("memcheck", "gpu_subject -g 1 --algorithm stray --sizes 8"));
  CHECK_THAT(stray.out, has("Invalid __global__ write") && has("collbench::detail::kernels::reduce"));
  for (const process& each : runs) {
    const finished f = each.wait();
    CAPTURE(f.out, f.err);
    CHECK(f.status == 0);
    CHECK_THAT(f.out, has("ERROR SUMMARY: 0 errors") || has("RACECHECK SUMMARY: 0 hazards"));
  }
}
