// From a command line to the selection, the plan and the checks, without ranks.
#include <collbench/detail/app/start_ranks.hpp>
#include <collbench/detail/output/check_summary.hpp>
#include <collbench/detail/plan/check_plan.hpp>

#include "support/catch.hpp"
#include "support/plans.hpp"

using namespace collbench;
using namespace collbench::detail;

namespace {

std::vector<plan::check_series> planned_checks(const std::string& arguments, int ranks, int world,
                                               const registry::registration_list& entries = usual_entries()) {
  const plan::options o = options_for(arguments + " --check-only", entries);
  return plan::check_planner(o.selection, o.method, o.program, world)
      .for_ranks(plan::select_sweeps(entries, o.selection, o.arguments).sweeps, ranks);
}

std::vector<std::string> planned_names(const std::string& arguments) {
  std::vector<std::string> names;
  for (const plan::comparison& c : plan_for(arguments).comparisons) names.push_back(c.contenders.at(0).name);
  return names;
}

}  // namespace

TEST_CASE("the parsed arguments keep the words as they were typed", "[planning]") {
  const plan::options o = options_for(
      "bcast -g2 --csv -t.csv --benchmark_repetitions=3 --nthreads=2 --ranks 3 --launched-by-collbench -- "
      "all_gather");
  CHECK(o.launch.relaunched);
  CHECK(o.launch.unbound);
  CHECK(o.launch.total_ranks() == 12);
  CHECK(join(o.selection.collectives) == "bcast, all_gather");
  CHECK(join(o.benchmark.passed_on) == "--benchmark_repetitions=3");
  CHECK_THAT(app::equivalent_command(o, 12),
             has(" -n 12 collbench bcast --csv -t.csv --benchmark_repetitions=3 all_gather -g 1"));
  CHECK(join(options_for("--v=2").benchmark.passed_on) == "--v=2");
  CHECK_FALSE(options_for("-g 2 --transport mpi").launch.unbound);
}

TEST_CASE("Google Benchmark's flags reach the step that follows them", "[planning]") {
  const plan::options o = options_for(
      "--benchmark_filter=a --benchmark_filter=b=c --benchmark_min_time=2s --benchmark_min_warmup_time=1");
  CHECK(o.selection.filter == "b=c");
  CHECK(o.method.min_seconds == 2);
  CHECK(o.method.min_warmup_seconds == 1);
  CHECK(options_for("--benchmark_min_time=7x").method.samples == 7);
  CHECK(options_for("--benchmark_min_time=7x -n 3").method.samples == 3);
  CHECK(options_for("--benchmark_list_tests").benchmark.list);
}

TEST_CASE("--method gives way to each option, wherever that stands", "[planning]") {
  CHECK_THAT(planned_names("all_reduce --sizes 8 --method imb").at(0),
             has("/latency/reused/unaligned:4/start:barrier/over:slowest_mean/"));
  CHECK_THAT(planned_names("all_reduce --sizes 8 -a 3 -u 0 --method imb --start clock").at(0),
             has("/latency/reused/bytes:8"));
  const std::vector<std::string> both = planned_names("all_reduce --sizes 8 --method osu -z 3 -z 0");
  CHECK_THAT(both.at(0), has("/latency/reused/start:barrier/"));
  CHECK_THAT(both.at(1), has("/pipelined/reused/over:mean/"));
  CHECK_THROWS_WITH(options_for("--start clock --mode pipelined"), has("--start belongs to"));
}

TEST_CASE("a plan has every combination, and the sizes change fastest", "[planning]") {
  const plan::run_plan p = plan_for("bcast --sizes 8,16 -d f32,i32 -r all --buffers fresh,reused");
  std::string order;
  for (const plan::comparison& c : p.comparisons) {
    CHECK(c.table == static_cast<std::size_t>(&c - p.comparisons.data()) / 2);
    if (c.bytes() == 8) order += concat(info(c.call.type).name, ":", c.call.root, name_of(c.buffers), " ");
  }
  CHECK(order ==
        "f32:0fresh f32:0reused f32:1fresh f32:1reused i32:0fresh i32:0reused i32:1fresh i32:1reused ");
}

TEST_CASE("for nccl-tests' table a size runs in both placements in a row", "[planning]") {
  std::string order;
  for (const plan::comparison& c : plan_for("all_reduce --sizes 8,16 --format nccl-tests").comparisons)
    order += concat(c.bytes(), name_of(c.call.place), " ");
  CHECK(order == "8out 8in 16out 16in ");
}

TEST_CASE("checks try each root and placement at each count, smallest first", "[planning]") {
  const std::vector<plan::check_series> planned = planned_checks("bcast --algorithm native,chain", 3, 4);
  REQUIRE(planned.size() == 2);
  std::map<std::size_t, std::set<std::pair<int, placement>>> tried;
  for (const plan::planned_check& check : planned[1].calls) {
    const shape& call = check.call;
    CHECK((tried.empty() || call.count >= tried.rbegin()->first));
    tried[call.count].emplace(call.root, call.place);
  }
  for (const std::size_t count : {0U, 1U, 2U, 3U, 4U, 1023U, 262147U}) CHECK(tried[count].size() == 6);
}

TEST_CASE("costly checks run once, in the largest group", "[planning]") {
  const auto costly = [](const std::string& arguments, int ranks) {
    std::string all;
    for (const plan::check_series& series : planned_checks(arguments, ranks, 3)) {
      for (const plan::planned_check& check : series.calls) {
        if (const std::string name = plan::in_words(check.kind);
            !name.empty() && check.kind != plan::check_kind::values)
          all += concat(name, " ", check.call.count, "; ");
      }
    }
    return all;
  };
  const std::string large = "a large count 10556587; a large count 10556587; 65792 calls in a row 16; ";
  CHECK(costly("all_reduce", 2).empty());
  CHECK(costly("all_reduce", 3) == "changing sizes 32768; " + large);
  CHECK(costly("all_reduce --algorithm hierarchical", 3) == "changing sizes 32768; " + large);
  CHECK(costly("all_reduce --counts 7", 3).empty());
  CHECK(costly("all_reduce --counts 4096,64", 3) == "changing sizes 4096; ");
}

TEST_CASE("every root is called in every way at some count", "[planning]") {
  std::set<int> roots;
  const std::vector<plan::check_series> planned = planned_checks("bcast", 16, 17);
  for (const plan::planned_check& check : planned.at(0).calls) {
    if (check.kind == plan::check_kind::every_way && check.call.count != 0) roots.insert(check.call.root);
  }
  CHECK(roots.size() == 16);
}

TEST_CASE("options narrow the checks, and each check has the command that repeats it", "[planning]") {
  const std::vector<plan::check_series> planned =
      planned_checks("bcast --counts 9,5 -r 1 -d i8 --seed 4 -u 2 --benchmark_filter=/out/", 2, 2);
  REQUIRE(planned.size() == 1);
  REQUIRE(planned[0].calls.size() == 5);
  CHECK_THAT(planned[0].command_for(planned[0].calls[2]), has(" --counts 5,9 -r 1"));
  CHECK(planned[0].command_for(planned[0].calls[0]) ==
        "collbench broadcast --check-only --ranks 2 --group-sizes 2 --conditions five_ways --transport mpi "
        "--algorithm native -d i8 --counts 5 -r 1 "
        "--placement out --seed 4 -u 2");
  CHECK(planned_checks("bcast -r 1", 1, 2).at(0).calls.empty());
  CHECK_THROWS_WITH(planned_checks("bcast -r 2", 1, 2), has("root 2 is outside a group of 2"));
}

TEST_CASE("the command of any check plans that check and no other", "[planning]") {
  const std::string collective = GENERATE("all_reduce", "bcast", "barrier", "all_to_all_v");
  registry::registration_list entries;
  enter<all_reduce<>>(entries);
  enter<broadcast<>>(entries);
  enter<barrier>(entries);
  enter<all_to_all_v<>>(entries);
  std::set<plan::check_kind> kinds;
  for (const plan::check_series& series : planned_checks(collective + " --group-sizes 2,4", 4, 5, entries)) {
    for (const plan::planned_check& check : series.calls) {
      if (!kinds.insert(check.kind).second && check.call.count != 7) continue;
      const std::string command = series.command_for(check);
      CAPTURE(command);
      const std::vector<plan::check_series> alone =
          planned_checks(command.substr(command.find(' ') + 1), 4, 4, entries);
      REQUIRE(alone.size() == 1);
      REQUIRE(alone[0].calls.size() == 1);
      CHECK(alone[0].command_for(alone[0].calls[0]) == command);
    }
  }
  CHECK(kinds.contains(plan::check_kind::many_calls));
  CHECK_THROWS_WITH(planned_checks("bcast --group-sizes 3", 2, 2), has("more than the job's 2 ranks"));
}

TEST_CASE("checks leave out groups that are too small, unless the world is", "[planning]") {
  registry::registration_list entries;
  enter<ping_pong<>>(entries);
  CHECK(planned_checks("ping_pong", 1, 2, entries).empty());
  const plan::check_series alone = planned_checks("ping_pong", 1, 1, entries).at(0);
  CHECK(alone.common.refusal(alone.checked()) == "it needs 2 ranks");
}

TEST_CASE("checks are right only if something passed and nothing was wrong", "[planning]") {
  const model::check_finding right{.subject = "a", .passed = 2};
  const model::check_finding skipped{.subject = "b", .skip_reasons = {"no"}};
  const model::check_finding wrong{.subject = "c", .passed = 1, .fault = "bad"};
  CHECK(output::summarise_checks({right, skipped}).status == exit_status::ok);
  CHECK(output::summarise_checks({skipped}).status == exit_status::bad_usage);
  CHECK(output::summarise_checks({right, wrong}).status == exit_status::wrong_result);
  CHECK(output::summarise_checks({right, wrong}).text ==
        "right    a: 2 cases\nWRONG    c: bad\n1 of 2 wrong.\n");
}
