#include <csignal>
#include <thread>

#include "support/catch.hpp"
#include "support/results.hpp"

using namespace support;

namespace {

/// A study of the algorithm that SUBJECT_CALL steers.
struct told_study {
  explicit told_study(const std::string& rest_of_plan) { plan(rest_of_plan); }

  void plan(const std::string& rest) const {
    written(folder / "plan.toml",
            "program = '" COLLBENCH_BIN_DIR
            "/subject'\n"
            "args = ['all_reduce', '--algorithm', 'as_told', '--sizes', '8', '-n', '10']\n" +
                rest);
  }

  [[nodiscard]] words command() const {
    return program("collbench study") + words{folder / "plan.toml", "--out", out};
  }
  [[nodiscard]] nlohmann::json summary() const {
    return nlohmann::json::parse(read_file(out + "/summary.json"));
  }
  [[nodiscard]] std::size_t launches_done() const {
    return occurrences(read_file(out + "/journal.jsonl"), "\n");
  }

  scratch_folder folder;
  std::string out = folder / "out";
};

}  // namespace

TEST_CASE("a study that is killed resumes, gives verdicts, and can be tuned from and rerun") {
  const told_study study("launches = 4\n[axes.env]\nSUBJECT_CALL = [400, 100]");
  const process first(study.command());
  for (int wait = 0; wait < 3000 && study.launches_done() < 2; ++wait)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  kill(first.id(), SIGSTOP);
  const finished second = run(study.command());
  CHECK(second.status == 2);
  CHECK_THAT(second.err, has("another study is running"));
  kill(first.id(), SIGKILL);
  CHECK(first.wait().status == 128 + SIGKILL);
  const std::string kept = read_file(study.out + "/launches/000001.json");
  std::ofstream(study.out + "/journal.jsonl", std::ios::app) << R"({"failure":"","ho)";

  const finished resumed = run(study.command());
  CAPTURE(resumed.out, resumed.err);
  REQUIRE(resumed.status == 0);
  CHECK(study.launches_done() == 8);
  CHECK(read_file(study.out + "/launches/000001.json") == kept);
  CHECK_THAT(resumed.err, !has("[2/8]") && has("[8/8]"));
  const nlohmann::json row = study.summary()["rows"].at(1);
  CHECK(row["configuration"]["SUBJECT_CALL"] == "100");
  CHECK(row["launches"] == 4);
  CHECK(row["verdict"] == "faster");
  CHECK(row["speedup"].get<double>() == Approx(4).epsilon(0.2));
  CHECK_THAT(run(program("collbench tune " + study.out)).out, has("\nexport SUBJECT_CALL=100\n"));

  const finished unasked = run(program("collbench rerun " + study.out));
  CHECK(unasked.status == 2);
  CHECK_THAT(unasked.err,
             has("program: " COLLBENCH_BIN_DIR "/subject") && has("nothing was run") && !has("[1/"));

  study.plan("launches = 5\n[axes.env]\nSUBJECT_CALL = [400, 100]");
  CHECK_THAT(run(study.command()).err, has("holds a study with another plan"));
}

TEST_CASE("launches that hang, crash or are wrong are recorded, and the study goes on") {
  const told_study study(
      "launches = 1\ntimeout = 3\n[axes.env]\nSUBJECT_CALL = [100, 'hang', 'crash', 'nothing']");
  const finished f = run(study.command());
  CAPTURE(f.out, f.err);
  CHECK(f.status == 3);
  CHECK(study.launches_done() == 4);
  CHECK(f.err.find("take at least 5 launches, and this study has 1") < f.err.find("[1/4]"));
  CHECK_THAT(f.out, has("SUBJECT_CALL=hang: it hung") && has("SUBJECT_CALL=crash: status") && has("WRONG"));
}

TEST_CASE("an axis without effect is reported and not ranked, and the other axes still are", "[allocator]") {
  const told_study study(
      "launches = 1\n[axes]\npreload = ['unset', 'libjemalloc.so.2', 'libabsent.so']\n"
      "[axes.env]\nSUBJECT_CAL = [1, 2]\nNCCL_ALGO = 'ring'\n[axes.mca]\ncoll_hcol_enable = 1");
  const finished f = run(study.command());
  CHECK(f.status == 0);
  CHECK_THAT(f.out, has("SUBJECT_CAL=2: no loaded library knows that name") && has("NCCL is not in use") &&
                        has("libabsent.so failed to load") && has("has no MCA parameter coll_hcol_enable") &&
                        !has("libjemalloc.so.2 failed"));
  std::string ranked;
  const nlohmann::json summary = study.summary();
  for (const nlohmann::json& row : summary["rows"]) ranked += row["ranked"] == true ? 'y' : 'n';
  CHECK(ranked == "ynynnn");
}

TEST_CASE("a value reaches the ranks as text, and --dry-run launches nothing") {
  const told_study study("launches = 1\n[axes.env]\nOMP_NOTE = '$(touch made) \"a;b\", `c`'");
  const finished dry = run(study.command() + words{"--dry-run"});
  CHECK_THAT(dry.out, has("$(touch made) \"a;b\", `c`' "));
  CHECK_FALSE(std::filesystem::exists(study.out));
  CHECK(run(study.command()).status == 0);
  const nlohmann::json file = nlohmann::json::parse(read_file(study.out + "/launches/000000.json"));
  CHECK(file["context"]["collbench"]["provenance"]["environments"][0]["settings"]["OMP_NOTE"] ==
        "$(touch made) \"a;b\", `c`");
  CHECK_FALSE(std::filesystem::exists(study.folder / "made"));
}

TEST_CASE("--launches takes its intervals across launches, in a user's program too") {
  const measured f = measure("five_lines --sizes 8 -n 10 --ranks 2 --launches 2");
  CHECK(f.status == 0);
  CHECK_THAT(f.err, has("[2/2] 2 ranks"));
  CHECK_THAT(f.out, has("within  between  launches") && has("mpi native"));
  const nlohmann::json& row = f.rows().at(0);
  const std::vector<double> times = row["launch_times"];
  REQUIRE(times.size() == 2);
  CHECK(row["real_time"].get<double>() == Approx((times[0] + times[1]) / 2 * 1e9));
  CHECK(row["p50_hi"] == std::max(times[0], times[1]));
  CHECK(row["busbw"].get<double>() == Approx(8e9 / row["real_time"].get<double>()));
}

TEST_CASE("a run is repeated with its settings, and a row that has changed does not reproduce") {
  const scratch_folder folder;
  const std::string record = folder / "r.json";
  measured m = with_results(run(words{"env", "SUBJECT_CALL=300"} + mpiexec(2) +
                                program("subject all_reduce --algorithm as_told --sizes 8,16 -n "
                                        "10 --record SUBJECT_CALL --benchmark_out=" +
                                        record)),
                            record);
  m.file["benchmarks"][1]["real_time"] = 1e4;
  m.file["context"]["collbench"]["libraries"][0] = "Some MPI";
  written(record, m.file.dump());
  const finished f = run(program("collbench rerun --yes --launches 4 " + record));
  CAPTURE(f.out, f.err);
  CHECK(f.status == 1);
  CHECK_THAT(f.out,
             has("libraries/0: \"Some MPI\" then") && has("NOT REPRODUCED") && has("1 of 2 rows reproduced"));
}

TEST_CASE("Open MPI follows the rules that tune writes, at the sizes that they name", "[needs_open_mpi]") {
  SKIP_UNLESS(collbench::detail::system::linked_to_open_mpi(), "the linked MPI is not Open MPI");
  // two_proc fails on three ranks, which shows exactly when it is chosen.
  measured m = measure("collbench all_gather --ranks 3 --sizes 4800 -n 1 --algorithm native,ompi:ring");
  nlohmann::json& row = m.file["benchmarks"][1];
  std::string name = row["run_name"];
  row.update({{"run_name", name.replace(name.find("ompi:ring"), 9, "ompi:two_proc")},
              {"speedup", 3},
              {"speedup_lo", 2},
              {"verdict", "faster"}});
  const scratch_folder folder;
  REQUIRE(run(program("collbench tune " + written(folder / "r.json", m.file.dump()) + " --out " +
                      folder / "rules"))
              .status == 0);
  const std::string usage = collbench::detail::split(read_file(folder / "rules"), '\n')[0];
  CHECK_THAT(usage, has("OMPI_MCA_coll=^han,hcoll "));
  const std::size_t first = usage.find("OMPI_");
  const words with_rules =
      split_words("env " + usage.substr(first, usage.find("THIS_FILE") - first) + folder / "rules");
  CHECK(run(with_rules + program("collbench all_gather --ranks 3 -n 1 --sizes 4752,4848")).status == 0);
  CHECK(run(with_rules + program("collbench all_gather --ranks 3 -n 1 --sizes 4800")).status != 0);
}

#ifdef COLLBENCH_WITH_UCX
TEST_CASE("a variable of UCX counts only where UCX runs and knows it") {
  const scratch_folder folder;
  written(folder / "p.toml",
          "args = ['ping_pong', '--transport', 'ucx', '--sizes', '8', '-n', '5']\nlaunches = 1\n"
          "[axes.env]\nUCX_RNDV_THRESH = '1k'\nUCX_RNDV_TRESH = '1k'");
  CHECK_THAT(run(program("collbench study " + folder / "p.toml" + " --out " + folder / "out")).out,
             has("UCX_RNDV_TRESH=1k: UCX does not know that name") && !has("UCX_RNDV_THRESH=1k:"));
}
#endif

TEST_CASE("the ready plans are sound") {
  int plans = 0;
  for (const auto& file : std::filesystem::directory_iterator(COLLBENCH_SOURCE_DIR "/benchmarks/plans")) {
    CAPTURE(file.path());
    CHECK(occurrences(run(program("collbench study --dry-run " + file.path().string())).out, "\n") >= 20);
    ++plans;
  }
  CHECK(plans >= 12);
}

TEST_CASE("--launches refuses a run that never ends, or that times nothing") {
  const std::string option = GENERATE("-N 0", "--benchmark_list_tests", "--check-only");
  const finished f = run(program("collbench all_reduce --launches 2 " + option));
  CHECK(f.status == 2);
  CHECK_THAT(f.err, has(option));
}
