// A user's counters and phases, the messages that are counted unasked, and --timeline.
#include "support/catch.hpp"
#include "support/results.hpp"

using namespace support;

TEST_CASE("counters and phases are those of the timed calls on the rank with the most", "[counters]") {
  const scratch_folder folder;
  const measured m = measure(
      program("slips all_reduce --ranks 2 --algorithm native,ring,counts --sizes 4096 -d f32 -o sum -n 6 "
              "--mode latency,pipelined --timeline") +
      words{folder / "trace.json"});
  CAPTURE(m.out, m.err);
  REQUIRE(m.status == 0);
  REQUIRE(m.rows().size() == 6);
  for (const nlohmann::json& row : m.rows_with("/native/")) CHECK_FALSE(row.contains("counters"));
  for (const nlohmann::json& row : m.rows_with("/ring/")) {
    CHECK(row["messages_sent"] == 2);
    CHECK(row["bytes_sent"] == 4096);
  }
  for (const nlohmann::json& row : m.rows_with("/counts/")) {
    CHECK(row["rank"] == 2);
    CHECK(row["first_call"] == 0);
    CHECK(row["phase:pause"] >= 50e-6);
    CHECK(row["bytes_sent"] == 4096);
  }
  CHECK_THAT(m.out, has("pause µs") && has("messages_sent"));

  // The last case is `counts`, whose rank 0 cannot receive before rank 1 has paused.
  const nlohmann::json events = nlohmann::json::parse(read_file(folder / "trace.json"))["traceEvents"];
  std::vector<words> names;
  std::map<std::string, std::vector<nlohmann::json>> by_name;
  for (const nlohmann::json& event : events) {
    if (event["pid"] != 6) continue;
    if (event["name"] == "thread_name") names.emplace_back();
    if (event["ph"] != "X") continue;
    names.back().push_back(event["name"]);
    by_name[event["name"]].push_back(event);
  }
  REQUIRE(names == std::vector<words>{{"call", "exchange", "reduce", "exchange"},
                                      {"call", "pause", "exchange", "reduce", "exchange"}});
  const auto end_of = [](const nlohmann::json& span) {
    return span["ts"].get<double>() + span["dur"].get<double>();
  };
  CHECK(end_of(by_name["exchange"][0]) > end_of(by_name["pause"][0]));
  CHECK(by_name["exchange"][0]["args"]["to"] == 1);
  CHECK(by_name["exchange"][0]["args"]["bytes_received"] == 2048);
}

TEST_CASE("--timeline is refused where no timeline would be written", "[counters]") {
  for (const std::string other : {"--check-only", "--launches 2"}) {
    const finished f = run(program("slips --ranks 2 --timeline /dev/null " + other));
    CHECK(f.status == 2);
    CHECK_THAT(f.err, has("--timeline"));
  }
}
