#include <csignal>
#include <thread>

#include "support/flaw_checks.hpp"

using namespace support;

TEST_CASE("every kind of wrong result is caught, and the right contenders finish") {
  const std::string method =
      GENERATE("--mode latency", "--mode pipelined", "--buffers reused", "--buffers rotating");
  CAPTURE(method);
  check_that_every_flaw_is_caught(mpiexec(2) + program("subject " + method));
}

TEST_CASE("a wrong baseline hands its place on, and stray messages reach nobody else") {
  const measured m = measure(
      mpiexec(2) + program("subject all_reduce --sizes 1K -n 10 --algorithm missed_tail,litters,ring"));
  CHECK(m.status == 3);
  CHECK(m.rows().at(2)["baseline"] == m.rows().at(1)["name"]);
  CHECK(m.rows().at(2)["speedup"] > 0);
}

TEST_CASE("-c 0 turns validation off, and says so") {
  const measured m = measure(mpiexec(2) + program("subject all_reduce --algorithm missed_tail -c 0 -n 2"));
  CHECK(m.status == 0);
  CHECK(m.file["context"]["collbench"]["validated"] == false);
  CHECK_THAT(m.out, has("NOT validated"));
}

TEST_CASE("a rank that has stopped does not get the longer time for setting up") {
  const finished f = run(words{"env", "SUBJECT_STOPS_IN_SETUP=1"} + mpiexec(2) +
                         program("subject all_reduce --algorithm native -T 2"));
  CHECK(f.status != 0);
  CHECK_THAT(f.err, has("no progress for 2 s") && has("in phase 'connect'"));
}

TEST_CASE("a hang ends with status 4, and names the case and who arrived") {
  const measured m = measure(mpiexec(2) + program("subject all_reduce --algorithm hangs -T 1"));
  CHECK(m.status == 4);
  CHECK(occurrences(m.err, "collbench:") == 1);
  CHECK_THAT(m.err,
             has("/hangs/") && has("bytes:1024") && has("phase 'call'") && has("ranks 0-1: inside the call"));
  CHECK(m.rows().size() == 1);
  CHECK(m.outcome()["completed"] == false);
  CHECK(m.outcome()["status"] == 4);

  const finished one_behind = run(mpiexec(2) + program("subject all_reduce --algorithm never_returns -T 1"));
  CHECK(one_behind.status == 4);
  CHECK_THAT(one_behind.err, has("rank 1: inside the call") && has("rank 0: arrived, waiting"));
}

TEST_CASE("a case that takes longer than the timeout but progresses is no hang") {
  CHECK(measure(mpiexec(2) +
                program("subject all_reduce --algorithm very_slow --sizes 1K -T 1 --mode pipelined"))
            .status == 0);
}

TEST_CASE("an exception on one rank ends the job with its message") {
  const measured m = measure(mpiexec(2) + program("subject all_reduce --algorithm throws"));
  CHECK(m.status == 1);
  CHECK_THAT(m.err, has("bytes:1024/manual_time: rank 1: out of luck"));
  CHECK_THAT(m.outcome()["reason"], has("out of luck"));
}

TEST_CASE("a crash in an algorithm names the case") {
  const measured f = measure(mpiexec(2) + program("subject all_reduce --algorithm crashes --check-only"));
  CHECK_THAT(f.outcome()["reason"], has("rank 1 crashed"));
  CHECK(f.status != 0);
  CHECK_THAT(f.err, has("rank 1 crashed in all_reduce f32 sum, mpi crashes, 2 ranks, count 1009 ["));
}

TEST_CASE("a crash is the reason in the results") {
  const measured m = measure(mpiexec(2) + program("subject all_reduce --algorithm crashes --sizes 4036"));
  CHECK(m.status != 0);
  CHECK_THAT(m.outcome()["reason"], has("rank 1 crashed in all_reduce"));
  CHECK_THAT(m.err, !has("stopped by"));
}

TEST_CASE("a killed rank leaves a valid file with every finished row") {
  const std::string algorithm = GENERATE("dies_0", "dies_1");
  const measured m =
      measure(mpiexec(2) + program("subject all_reduce --benchmark_repetitions=2 --algorithm " + algorithm));
  CHECK(m.status != 0);
  CHECK(m.rows().size() == 2 + 4);
  CHECK(m.outcome()["completed"] == false);
  CHECK_THAT(m.outcome()["reason"], !has("stopped by"));
}

TEST_CASE("Ctrl-C and SIGTERM leave a valid file with every finished row") {
  const int signal = GENERATE(SIGINT, SIGTERM);
  const std::string ranks = GENERATE("1", "2");
  const scratch_folder folder;
  const process job(split_words("env -u OMPI_MCA_odls_base_sigkill_timeout") +
                    program("collbench all_reduce -b 8 -e 8K -i 8 --benchmark_min_time=0.05 --ranks " +
                            ranks + " --benchmark_out=" + folder / "r.json"));
  for (int wait = 0; wait < 3000 && occurrences(job.output(), " 16 B ") == 0; ++wait)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  kill(job.id(), signal);
  const measured m = with_results(job.wait(), folder / "r.json");
  CAPTURE(signal, ranks, m.err);
  CHECK(m.status != 0);
  CHECK(m.rows().size() >= 2);
  CHECK(m.outcome()["completed"] == false);
  if (ranks == "1") CHECK_THAT(m.outcome()["reason"], has(signal == SIGINT ? "SIGINT" : "SIGTERM"));
}

TEST_CASE("a file that stops growing ends the job, and stays valid") {
  const measured m = measure(split_words("env --ignore-signal=XFSZ SUBJECT_FILE_LIMIT=16000") +
                             program("subject all_reduce --algorithm native -b 8 -e 1K -i 8 -n 1"));
  CHECK(m.status == 1);
  CHECK_THAT(m.err, has("cannot write"));
  CHECK_FALSE(m.rows().empty());
  CHECK(m.outcome()["completed"] == false);
}

TEST_CASE("the command that --check-only prints fails in the same way") {
  const finished first = run(
      program("collbench broadcast --check-only --ranks 2 --algorithm native,chain:chunk=8 --counts 0,9"));
  CHECK(first.status == 0);
  CHECK_THAT(first.out, has("right    broadcast f32, mpi chain:chunk=8: 12 cases"));

  const finished found =
      run(mpiexec(2) +
          program("subject all_reduce --check-only --counts 0,1,2 --algorithm rank_counted_twice,ring"));
  CHECK(found.status == 3);
  CHECK_THAT(found.out, has("right    all_reduce f32 sum, mpi ring"));
  const std::size_t start = found.out.find("WRONG");
  const words lines = collbench::detail::split(found.out.substr(start), '\n');
  CHECK_THAT(lines[0], has("2 ranks, count 1: "));
  const finished again = run(mpiexec(2) + words{"sh", "-c", lines[1]});
  CHECK(again.status == 3);
  CHECK_THAT(again.out, has(lines[0]));
}
