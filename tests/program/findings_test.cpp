// --check-only with --benchmark_out.
#include "support/catch.hpp"
#include "support/results.hpp"

using namespace support;

TEST_CASE("--check-only writes its findings, which report tells from results", "[findings]") {
  const scratch_folder folder;
  const std::string path = written(folder / "f.json", "{\"collbench_findings\": 1}");
  const std::string command = "subject all_reduce --check-only --counts 5 --benchmark_out=";
  const measured m =
      with_results(run(mpiexec(2) + program(command + path + " --algorithm ring,rank_counted_twice")), path);
  CHECK(m.outcome()["completed"] == true);
  CHECK(m.outcome()["status"] == 3);
  const nlohmann::json& found = m.file.at("findings");
  REQUIRE(found.size() == 2);
  CHECK(found[0].at("verdict") == "right");
  CHECK(found[0].at("cases") == 4);
  CHECK(found[0].at("same_on_every_rank") == true);
  CHECK(found[1].at("verdict") == "wrong");
  CHECK_THAT(m.out, has(found[1].at("fault").get<std::string>()) && has("same bits on every rank: yes"));

  const finished reported = run(program("collbench report " + path));
  CHECK(reported.status == 2);
  CHECK_THAT(reported.err, has("holds the findings of --check-only"));

  const std::string results = written(folder / "r.json", "{\"benchmarks\": []}");
  CHECK_THAT(run(program("collbench barrier --check-only --benchmark_out=" + results)).err,
             has("would replace"));
  CHECK(read_file(results) == "{\"benchmarks\": []}");
}
