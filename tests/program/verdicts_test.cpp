// Contenders that return errors, crash or hang, and the commands that lead to them.
#include "support/catch.hpp"
#include "support/results.hpp"

using namespace support;

namespace {

/// The line after the one that holds `part`, for a shell.
words command_after(const std::string& text, const std::string& part) {
  return {"sh", "-c", collbench::detail::split(text.substr(text.find(part)), '\n').at(1)};
}

}  // namespace

TEST_CASE("--check-only gives every verdict after a crash and a hang", "[verdicts]") {
  const measured m = measure(
      "slips scan --check-only --ranks 2 --group-sizes 2 --counts 1,5 -T 1 --algorithm "
      "aborts_at_5,native,hangs_at_5,fails_at_5");
  CAPTURE(m.out, m.err);
  CHECK(m.status == 3);
  CHECK(m.outcome()["completed"] == true);
  CHECK(occurrences(m.out, "Checking on 2 ranks") == 1);
  const nlohmann::json& found = m.file.at("findings");
  REQUIRE(found.size() == 4);
  CHECK(found[0].at("failure") == "crash");
  CHECK_THAT(found[0].at("fault"), has("2 ranks, count 5: rank 1 crashed in this case: SIGABRT"));
  CHECK(found[1].at("verdict") == "right");
  CHECK(found[1].at("cases") == 4);
  CHECK(found[2].at("failure") == "hang");
  CHECK(found[3].at("failure") == "error");
  CHECK_THAT(m.out, has("3 of 4 wrong."));
}

TEST_CASE("a contender is not blamed for a crash that an earlier one caused", "[verdicts]") {
  const finished f = run(program("slips scan --check-only --ranks 1 --counts 1 --algorithm damages,suffers"));
  CHECK(f.status == 3);
  CHECK_THAT(f.out, has("WRONG    scan i32 sum, mpi damages: after its last case") &&
                        has("right    scan i32 sum, mpi suffers"));
}

TEST_CASE("a crash after the last case gives a verdict too", "[verdicts]") {
  const measured m = measure("slips scan --check-only --ranks 1 --counts 1 --algorithm damages");
  CHECK(m.status == 3);
  CHECK(m.file.at("findings").at(0).at("failure") == "crash");
}

TEST_CASE("an error fails one timed case, which the printed command runs alone", "[verdicts]") {
  const measured m = measure("slips scan --ranks 2 --sizes 20,24 -n 2 -c 0 --algorithm native,fails_at_5");
  CHECK(m.status == 3);
  CHECK(m.rows().size() == 4);
  CHECK_THAT(m.err, has("wrong result in 1 case") && has("returned error 42") && has("only_if"));
  const measured again = measure(words{"sh", "-c", command_after(m.err, "alone:").back() + " \"$0\""});
  CHECK(again.status == 3);
  REQUIRE(again.rows().size() == 1);
  CHECK_THAT(again.rows()[0].at("name"), has("/fails_at_5/") && has("/bytes:20/"));
}

TEST_CASE("an error that leaves other ranks in the call ends the job with its code", "[verdicts]") {
  const finished f = run(program("slips scan --ranks 2 --sizes 20 -T 1 --algorithm rank_0_fails_at_5"));
  CHECK(f.status == 1);
  CHECK_THAT(f.err, has("rank 0: the function returned error 42, and other ranks are still in the call"));
}

TEST_CASE("--debug holds the rank until the debugger attaches", "[verdicts][needs_gdb]") {
  SKIP_UNLESS(run({"sh", "-c", "gdb -batch -ex run true 2>&1 | grep -q 'exited normally'"}).status == 0,
              "gdb is missing, or may not trace here");
  const finished f =
      run(program("slips scan --ranks 2 --sizes 20 --algorithm aborts_at_5 --debug 1 --debugger") +
          words{"gdb -batch -nx --readnever -ex continue -ex kill"});
  CHECK(f.status != 0);
  CHECK_THAT(f.err, has("rank 1 waits for a debugger"));
  CHECK_THAT(f.out, has("received signal SIGABRT"));
}
