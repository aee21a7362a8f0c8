// The device's clock and --profile, on a GPU that the host plays.
#include "support/catch.hpp"
#include "support/results.hpp"

using namespace support;

namespace {
namespace device_clock {

words on_mock_gpu(const std::string& arguments, const words& environment = {}) {
  return words{"env", "SUBJECT_MOCK_GPU=1"} + environment + mpiexec(2) +
         program("subject --transport mock_gpu " + arguments);
}

/// Why the case with `part` in its name was skipped.
std::string reason_for(const measured& m, std::string_view part) {
  for (const nlohmann::json& skipped : m.outcome().at("skipped")) {
    if (skipped.at("name").get<std::string>().find(part) != std::string::npos) return skipped.at("reason");
  }
  return "it was not skipped";
}

nlohmann::json row_of(const measured& m, std::string_view algorithm, std::string_view mode) {
  for (const nlohmann::json& row : m.rows_with(mode)) {
    if (row.at("algorithm") == algorithm && row.at("collective") == "all_reduce") return row;
  }
  throw collbench::error("there is no such row");
}

}  // namespace device_clock
}  // namespace

TEST_CASE("the device's clock times what is queued, and skips what it cannot see", "[device_clock]") {
  using namespace device_clock;
  const measured m =
      measure(on_mock_gpu("all_reduce barrier --sizes 64 --clock device --mode latency,pipelined -n 30"));
  CAPTURE(m.out, m.err);
  CHECK(m.status == 3);
  CHECK_THAT(row_of(m, "does_nothing", "/latency/")["error_message"], has("output index 0"));
  for (const char* mode : {"/latency/", "/pipelined/"}) {
    const nlohmann::json row = row_of(m, "queued", mode);
    CHECK(row["variations"] == words{"clock:device"});
    CHECK(row["queuing_time"] > 0);
    CHECK(row["real_time"] > 4980);
    CHECK(row["baseline"] == row["name"]);
  }
  CHECK(row_of(m, "waits_once", "/latency/")["samples"] == 30);
  CHECK(row_of(m, "many_launches", "/latency/")["samples"] == 30);
  CHECK_THAT(reason_for(m, "/waits/world/inherit/out/pipelined"), has("it synchronises with the host"));
  CHECK_THAT(reason_for(m, "/waits_at_times/"), has("it synchronises with the host"));
  CHECK_THAT(reason_for(m, "/many_launches/world/inherit/out/pipelined"), has("fill the launch queue"));
  for (const char* escapes : {"sum/mock_gpu/on_host/", "/in_wait/", "barrier/mock_gpu/on_host/"})
    CHECK_THAT(reason_for(m, escapes), has("where the device's clock cannot see it"));
  CHECK(m.rows_with("/on_host/").empty());
  CHECK(m.rows_with("/in_wait/").empty());
  CHECK(m.rows_with("barrier/mock_gpu/queued/").size() == 2);
}

TEST_CASE("a mere copy that escapes the device's clock is found too", "[device_clock]") {
  const measured m = measure(words{"env", "SUBJECT_MOCK_GPU=1"} + mpiexec(1) +
                             program("subject all_reduce --transport mock_gpu --algorithm "
                                     "queued,on_host,in_wait --sizes 4,4K --clock device -n 3"));
  CAPTURE(m.out, m.err);
  CHECK(m.rows().size() == 2);
  CHECK(m.rows_with("/queued/").size() == 2);
}

TEST_CASE("rows on the device's clock have its times, and the GPU's state", "[device_clock]") {
  using namespace device_clock;
  const measured m =
      measure(on_mock_gpu("all_reduce --sizes 64 --algorithm queued,many_launches --clock device --l2 cold "
                          "--mode latency --start barrier -n 30",
                          {"LD_LIBRARY_PATH=" COLLBENCH_MOCK_NVML_DIR ":" +
                               collbench::detail::environment("LD_LIBRARY_PATH").value_or(""),
                           "MOCK_NVML=1 90 0 0 0 0 -", "MOCK_NVML_SPEED=1410 37"}));
  CAPTURE(m.out, m.err);
  REQUIRE(m.status == 0);
  const nlohmann::json row = row_of(m, "many_launches", "/clock:device/l2:cold/");
  CHECK(row["real_time"].get<double>() == Approx(8300).margin(16));
  CHECK(row["verdict"] == "slower");
  CHECK(row["sm_clock"] == 1.41e9);
  CHECK(row["throttled"] == "power+heat");
  CHECK_THAT(m.out, has("SM MHz") && has("1410") && has("throttled by") && has("queuing µs"));
}

TEST_CASE("--profile makes one call of each case, inside its ranges, and checks nothing", "[device_clock]") {
  const finished ended =
      run(device_clock::on_mock_gpu("all_reduce --sizes 64 --algorithm queued,does_nothing --profile"));
  CAPTURE(ended.out, ended.err);
  CHECK(ended.status == 0);
  CHECK(occurrences(ended.out, "push collbench\n") == 4);
  CHECK(occurrences(ended.out, "push all_reduce/f32/sum/mock_gpu/queued/") == 2);
  CHECK(occurrences(ended.out, "pop\n") == 8);
  CHECK(occurrences(ended.out, "called all_reduce/") == 2);
}
