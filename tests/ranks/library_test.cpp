// Runs under the launcher, on any number of ranks.
#include <collbench/check.hpp>
#include <collbench/detail/system/launcher.hpp>
#include <collbench/transport/mpi.hpp>

#include "../../examples/synchronous_mpi.hpp"
#include "support/catch.hpp"
// The manual's test, which needs Catch2 first.
#include "../../examples/checks.hpp"

using namespace collbench;

TEST_CASE("MPI's collectives and the whole library are right") {
  const check_report report =
      check_transport<mpi>({.counts = {0, 1, 2, 3, 4, 5, 7, 9, 17, 1023, 1024, 16411}});
  const std::string library = detail::system::mpi_version();
  // MPICH 4 has faulty persistent collectives, and its descendants have them too.
  if (library.starts_with("Open MPI") || library.starts_with("MPICH Version: 5")) CHECK(report);
  if (library.starts_with("MPICH Version: 4.0"))
    CHECK_THAT(report.text, has("WRONG    gather f32, mpi persistent"));
  for (const std::string& line : detail::split(report.text, '\n')) {
    if (line.starts_with("WRONG"))
      CHECK_THAT(line, has("gather f32, mpi persistent") || has(" scatter f32, mpi persistent"));
  }
  CHECK_THAT(report.text, has("right    all_reduce f32 sum, mpi double_binary_tree") &&
                              has("right    barrier, mpi native") &&
                              has("right    all_to_all_v f32, mpi nonblocking") &&
                              has("right    scan f32 sum, mpi persistent"));
}

TEST_CASE("the library is right for every type and operator") {
  check_options everything{.operators = {reductions.begin(), reductions.end()}, .counts = {3, 150}};
  for (const datatype_info& type : datatypes) everything.types.push_back(type.type);
  const check_report report = check<mpi, all_reduce<>>(rabenseifner{}, everything);
  CHECK(report);
  CHECK_THAT(report.text,
             has("right    all_reduce u8 prod") &&
                 has("skipped  all_reduce bf16 sum, mpi rabenseifner: host memory cannot reduce bf16"));
  CHECK(check<mpi, all_to_all<>>(native{}, {.types = everything.types, .counts = {3}}));
}

TEST_CASE("pipelines are right with many small chunks", "[quick]") {
  const check_options few{.counts = {1, 5, 37}};
  CHECK(check<mpi, all_reduce<>>(pipelined_ring{.chunk = 12}, few));
  CHECK(check<mpi, all_reduce<>>(double_binary_tree{.chunk = 12}, few));
  CHECK(check<mpi, broadcast<>>(chain{.chunk = 20}, {.counts = {11}}));
}

TEST_CASE("a transport with exchange alone is checked through the library's algorithms") {
  const check_report report = check_transport<synchronous_mpi>({.counts = {2}});
  CHECK(report);
  CHECK_THAT(report.text, has("right    scan f32 sum, synchronous_mpi recursive_doubling") && !has("native"));
}
