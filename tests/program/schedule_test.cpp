// MSCCL schedules as contenders.
#include "support/catch.hpp"
#include "support/results.hpp"
#include "support/schedules.hpp"

using namespace support;

TEST_CASE("the manual's schedule is compared with the library's ring, or skipped", "[schedule]") {
  const measured m =
      measure(program("collbench all_reduce --ranks 3 --placement in --sizes 3K,4K -n 6 --algorithm") +
              words{"ring," COLLBENCH_SOURCE_DIR "/examples/ring.xml"});
  CAPTURE(m.out, m.err);
  CHECK(m.status == 0);
  CHECK_THAT(m.out, has("ring.xml against ring") &&
                        has("at 4 KiB: the schedule needs a size that is a multiple of 3"));
  CHECK(m.rows_with("/mpi/ring.xml/").size() == 1);
  CHECK(m.file.at("context").at("collbench").at("provenance").at("schedules").contains("ring.xml"));
}

TEST_CASE("schedules of each collective pass the check in both placements", "[schedule]") {
  const scratch_folder folder;
  words command = program("collbench --ranks 3 --group-sizes 3 --check-only --conditions single_call");
  for (const auto family : msccl::families) {
    const std::string path = folder / (std::to_string(command.size()) + ".xml");
    command = command + words{"--algorithm", written(path, family(3, true).xml("outofplace='1'"))};
  }
  // Its root uses the output for other data, though on mpi that is the input too.
  msccl::schedule detour = msccl::chain_broadcast(3, false);
  std::vector<msccl::step>& steps = detour.ranks[1][0].steps;
  steps.insert(steps.begin(), {"cpy", "i", 0, "o", 1});
  const finished f = run(command + words{"--algorithm", written(folder / "detour.xml", detour.xml())});
  CAPTURE(f.out, f.err);
  CHECK(f.status == 0);
  CHECK(occurrences(f.out, "\nright ") == msccl::families.size() + 1);
}

TEST_CASE("a wrong schedule gives status 3, and one that is not for the run gives 2", "[schedule]") {
  const scratch_folder folder;
  msccl::schedule s = msccl::ring_all_reduce(2, false);
  const std::string right = written(folder / "right.xml", s.xml());
  s.ranks[1][0].steps[1].type = "rcs";
  const std::string wrong = written(folder / "wrong.xml", s.xml());
  for (const words& command : {program("collbench schedule"), program("collbench --ranks 2 --algorithm"),
                               mpiexec(2) + program("collbench --algorithm")}) {
    const finished f = run(command + words{wrong});
    CHECK(f.status == 3);
    CHECK(occurrences(f.err, "output chunk 1 of rank 0 lacks input chunk 1 of rank 1") == 1);
  }
  const finished other = run(program("collbench all_gather --algorithm") + words{right});
  CHECK(other.status == 2);
  CHECK_THAT(other.err, has("is a schedule for all_reduce"));
  CHECK(run(program("collbench all_reduce --algorithm") + words{right, "--csv", right}).status == 2);
  CHECK_THAT(read_file(right), has("<algo"));
  const finished without = run(program("subject --algorithm") + words{right});
  CHECK(without.status == 2);
  CHECK_THAT(without.err, has("COLLBENCH_SCHEDULES"));
}
