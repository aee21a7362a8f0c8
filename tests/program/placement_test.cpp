#include <collbench/memory/host_pages.hpp>

#include "support/catch.hpp"
#include "support/results.hpp"

using namespace support;

TEST_CASE("a topology and a binding of the program's own take effect and are read back") {
  const measured m = measure(mpiexec(4) + program("subject scan -n 1 -w 0"));
  REQUIRE(m.rows_with("scan/i32/sum/mpi/native/pairs/stacked/").size() == 1);
  CHECK(m.rows()[0]["ranks"] == 2);
  CHECK(m.rows()[0]["groups"] == 2);
  CHECK(m.rows()[0]["cpus"].at(3) == m.rows()[0]["cpus"].at(0));
  CHECK_THAT(m.out, has("Under binding stacked, ranks 0-3 oversubscribe CPU "));

  CHECK(measure(mpiexec(2) + program("subject gather --binding inherit -n 2")).rows().at(0)["ranks"] == 1);
  const finished unavailable = run(mpiexec(2) + program("subject gather"));
  CHECK(unavailable.status == 2);
  CHECK(occurrences(unavailable.err, "binding beyond, rank 0: it asks for CPUs 8000") == 1);
}

TEST_CASE("bindings are swept, read back and undone") {
  const std::string huge = collbench::detail::offers_huge_pages() ? "+huge" : "";
  const measured m = measure("collbench all_reduce --ranks 2 --sizes 3M -n 2 --binding compact+local" + huge +
                             ",none+interleaved,inherit");
  REQUIRE(m.rows().size() == 3);
  CHECK(m.rows()[0]["cpus"][0] != m.rows()[0]["cpus"][1]);
  CHECK_FALSE(m.rows()[0]["memory_nodes"].at(1).get<std::string>().empty());
  CHECK(m.rows()[1]["cpus"][0] == m.rows()[1]["cpus"][1]);
  CHECK_THAT(m.out,
             has("Under binding none+interleaved, ranks 0-1 share CPUs") && !has("Under binding compact"));
}

TEST_CASE("a binding on an imported topology, or with too few cores, is an error") {
  const finished imported = run(words{"env", "HWLOC_SYNTHETIC=pack:1 core:1 pu:1"} +
                                program("collbench all_reduce --binding compact"));
  CHECK(imported.status == 2);
  CHECK_THAT(imported.err, has("hwloc describes another machine"));
  CHECK_THAT(run(program("collbench all_reduce --binding compact:5000")).err, has("too few cores"));
}

TEST_CASE("one launch gives a scaling curve, and NCCL_TESTS_SPLIT makes groups") {
  const measured m =
      measure("collbench all_reduce --ranks 2 --sizes 1K -n 2 --topology first:1,first:2,shuffled");
  CHECK(m.rows().at(0)["ranks"] == 1);
  CHECK(m.rows().at(1)["ranks"] == 2);
  const measured split = measure(words{"env", "NCCL_TESTS_SPLIT=MOD 2"} +
                                 program("collbench all_reduce --ranks 2 --sizes 1K -n 2"));
  CHECK(split.rows_with("/split:mod2/").at(0)["groups"] == 2);
}

TEST_CASE("the slowest group is named") {
  const measured m =
      measure(mpiexec(2) +
              program("subject all_reduce --algorithm slow_in_world --topology grid:2x1 --sizes 1K -n 5"));
  CHECK(m.rows().at(0)["slowest_group"] == "1");
  CHECK(m.rows().at(0)["group_times"].at(1)["time"] >= 0.002);
  CHECK_THAT(m.out, has("The slowest group was that of ranks 1, in 1 of 1 case"));
}

TEST_CASE("every pair is measured, also in the round that rank 0 sits out") {
  const measured m = measure("collbench ping_pong --ranks 3 --topology all_pairs --sizes 64 -n 2 -w 1");
  std::vector<std::string> pairs;
  for (const auto& row : m.rows()) pairs.push_back(row["group_times"].at(0)["ranks"]);
  CHECK(pairs == words{"1-2", "0-1", "0,2"});
  CHECK_THAT(m.out, has("The median of 3 pairs within a host"));
}

TEST_CASE("a row has its ceiling and that one's source, or none") {
  const measured m = measure("collbench all_reduce scan --ranks 2 -b 8 -e 4M -f 8 -n 6");
  const nlohmann::json row = m.rows_with("all_reduce").back();
  CHECK(row["ceiling_share"].get<double>() ==
        Approx(row["busbw"].get<double>() / row["ceiling"].get<double>()));
  CHECK_THAT(row["ceiling_source"], has("measured copy rate"));
  CHECK_FALSE(m.rows_with("scan").back().contains("ceiling"));
  CHECK(m.outcome()["sweeps"].at(0)["latency"] > 0);
  CHECK_THAT(m.out, has("Fit: ") && has("of ceiling"));

  const measured three = measure("collbench all_reduce broadcast --ranks 3 --sizes 96K -n 1");
  CHECK(three.rows_with("all_reduce").at(0)["ceiling"].get<double>() ==
        Approx(three.rows_with("broadcast").at(0)["ceiling"].get<double>() * 4 / 3));

  const measured absurd = measure("collbench broadcast --ranks 2 --sizes 64K -n 2 --peak 0.001Gbit/s");
  CHECK(absurd.rows().at(0)["ceiling"] == 125000);
  CHECK(absurd.rows().at(0)["plausibility"] == "impossible");
  CHECK_THAT(absurd.out, has("IMPOSSIBLE"));
}
