// Code on all ranks, and plain benchmarks that call MPI on rank 0 alone.
#include "support/catch.hpp"
#include "support/results.hpp"

using namespace support;

namespace {

words subject_with_habits(const std::string& arguments) {
  return words{"env", "SUBJECT_HABITS=1"} + mpiexec(2) + program("subject " + arguments);
}

}  // namespace

TEST_CASE("any code is compared, and unchecked wherever it shows, beside cases that are checked",
          "[any_code]") {
  const scratch_folder folder;
  const std::string json = folder / "r.json";
  const measured m = with_results(
      run(subject_with_habits("any_code all_reduce -n 12 "
                              "--benchmark_filter=^any_code|^all_reduce.*/slow/.*bytes:8/ --benchmark_out=" +
                              json + " --csv " + folder / "r.csv" + " --samples " + folder / "s.csv")),
      json);
  CHECK(m.status == 0);
  CHECK_THAT(m.out, has("time ms") && has("time µs") && has("NOT validated where a row says unchecked") &&
                        has("(unchecked)"));
  CHECK(occurrences(m.err, "torn down") == 2 * 2);
  const std::vector<nlohmann::json> rows = m.rows_with("/fixture/world/inherit/out/latency/fresh/bytes:24/");
  CHECK(rows.size() == 2 + 4);
  CHECK(rows.at(0)["argument"] == 24);
  CHECK(rows.at(0)["time_unit"] == "ms");
  for (const nlohmann::json& row : m.rows_with("any_code"))
    CHECK_THAT(row.value("label", ""), has("unchecked"));
  CHECK(m.rows_with("all_reduce").size() == 1);
  CHECK(m.rows_with("all_reduce").at(0)["validated"] == true);
  const std::string report = run(program("collbench report " + json + " --csv " + folder / "report.csv")).err;
  for (const char* file : {"r.csv", "s.csv", "report.csv"}) {
    const std::string text = read_file(folder / file);
    CHECK_THAT(text + report, has("any_code") && has("all_reduce"));
    for (const std::string& line : collbench::detail::split(text, '\n'))
      CHECK((occurrences(line, "any_code") != 0) == (occurrences(line, "unchecked") != 0));
  }
}

TEST_CASE("any code is never called right", "[any_code]") {
  const finished f = run(words{"env", "SUBJECT_HABITS=1"} + program("subject any_code --check-only"));
  CHECK(f.status == 2);
  CHECK_THAT(f.out, has("no right result to be checked against"));
}

TEST_CASE("a plain benchmark that waits for other ranks is explained, and a slow one is left alone",
          "[any_code]") {
  const finished hung = run(subject_with_habits("barrier --benchmark_filter=plain_barrier -T 0.5"));
  CHECK(hung.status == 4);
  CHECK_THAT(hung.err, has("runs on rank 0 alone") && has("COLLBENCH(mpi, any_code)"));
  const finished slow = run(subject_with_habits("barrier --benchmark_filter=plain_slow -T 0.5"));
  CHECK(slow.status == 0);
  CHECK_THAT(slow.out, has("plain_slow"));
}
