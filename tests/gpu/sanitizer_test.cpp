// Our kernels under compute-sanitizer, which follows the ranks that a program starts.
#include "support/catch.hpp"
#include "support/results.hpp"

using namespace support;

namespace {

/// NCCL's own kernels are left out, and so are the errors of calls with which it probes the GPU.
finished sanitized(const std::string& tool, const std::string& command) {
  return run(
      split_words("compute-sanitizer --error-exitcode 99 --report-api-errors no --kernel-name kns=collbench "
                  "--kernel-name kns=add_all_inputs --tool " +
                  tool) +
      program(command + " --share-gpus -T 0"));
}

}  // namespace

TEST_CASE("compute-sanitizer finds nothing in our kernels", "[sanitizer]") {
  const std::string tool = GENERATE("memcheck", "initcheck", "synccheck", "racecheck");
  const std::string command = GENERATE(
      "collbench all_reduce -g 2 --algorithm ring -d all -o all --sizes 33000 --mode latency -n 1 -w 1",
      "collbench -g 2 --check-only --counts 0,1,1025 -d f16 --algorithm native,direct",
      "collbench all_reduce -g 1 --sizes 3M --mode overlap -n 1",
      "one_shot -g 2 --check-only --algorithm one_shot --counts 1,5000");
  const finished f = sanitized(tool, command);
  CAPTURE(tool, command, f.out, f.err);
  CHECK(f.status == 0);
  CHECK_THAT(f.out, has("SUMMARY: 0 "));
}

TEST_CASE("compute-sanitizer finds a stray write by one of them", "[sanitizer]") {
  const finished f = sanitized("memcheck", "gpu_subject -g 1 --algorithm stray --sizes 8");
  CHECK(f.status != 0);
  CHECK_THAT(f.out, has("Invalid __global__ write") && has("collbench::detail::kernels::reduce"));
}
