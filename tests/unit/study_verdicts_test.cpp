// What a study concludes from its launches, and what compare concludes from two records.
#include <collbench/detail/app/command_line.hpp>

#include "report/comparison.hpp"
#include "study/plan_file.hpp"
#include "study/winners.hpp"
#include "support/catch.hpp"

using namespace collbench::detail;

namespace {

std::string row_named(const std::string& algorithm, std::size_t bytes = 8) {
  return concat("all_reduce/f32/sum/mpi/", algorithm, "/world/inherit/out/latency/fresh/bytes:", bytes,
                "/manual_time");
}

struct staged_contender {
  double median = 0;
  double mean = 0;
  std::size_t mixed_launches = 0;
};

/// Twelve launches, in which the contenders meet or, as configurations, do not.
app::contest contest_between(const std::vector<staged_contender>& contenders, bool meet) {
  study_plan plan;
  plan.launches = 12;
  plan.axes = {{"env", "A", std::vector<std::string>(meet ? 1 : contenders.size())}};
  std::vector<app::launch_record> records;
  for (const std::size_t index : plan.order()) {
    app::launch_record& record = records.emplace_back();
    record.launch = records.size() - 1;
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      if (!meet && i != index) continue;
      const double noise = 1 + static_cast<double>(collbench::detail::mix(record.launch, i) % 100) / 5000;
      record.rows.push_back({.name = row_named(concat("a", i)),
                             .time = contenders[i].median * noise,
                             .speedup = meet ? contenders[0].median / contenders[i].median : 0,
                             .mean = contenders[i].mean * noise,
                             .mixed = record.launch / plan.configurations() < contenders[i].mixed_launches});
    }
  }
  return summarise_study(plan, records).contests.at(0);
}

std::string verdict_on_second(const app::contest& c) {
  return std::string(
      name_of(c.all.at(1).against_baseline.value_or(collbench::detail::stats::speedup_estimate{}).outcome));
}

std::string tuned_from(const app::contest& c) {
  const auto name = [](const app::contender_times& each) {
    return each.key.algorithm == "a0" ? "" : each.key.algorithm;
  };
  return find_winners({c}, name).begin()->second.at(0).algorithm;
}

record record_taking(double time, model::core_state cores) {
  record_builder builder("r");
  for (const std::size_t bytes : {8U, 16U, 32U}) {
    model::result r{.cores = cores,
                    .key = model::key_from_name(row_named("native", bytes)).value_or(model::case_key{})};
    r.estimate.time = {time, {time, time}, time, time, 100};
    builder.add("", 2, r);
  }
  return builder.finish();
}

}  // namespace

TEST_CASE("across launches, a median wins nothing that the mean provably loses") {
  const bool meet = GENERATE(true, false);
  const app::contest clear = contest_between({{20, 20}, {10, 10, 1}}, meet);
  CHECK(verdict_on_second(clear) == "faster");
  CHECK(tuned_from(clear) == "a1");
  for (const staged_contender& doubtful : {staged_contender{1, 100}, staged_contender{1, 20, 3}}) {
    const app::contest c = contest_between({{20, 20}, doubtful}, meet);
    CHECK(verdict_on_second(c) == "mixed");
    CHECK(tuned_from(c).empty());
  }
  CHECK(verdict_on_second(contest_between({{1, 100}, {20, 20}}, meet)) == "mixed");
  CHECK(verdict_on_second(contest_between({{20, 500}, {10, 500}}, meet)) == "faster");

  const app::contest three = contest_between({{20, 20}, {1, 15}, {5, 5}}, meet);
  CHECK(verdict_on_second(three) == "faster");
  CHECK(result_of(three, three.all[1]).estimate.slower_on_average);
  CHECK(result_of(three, three.all[1]).estimate.time.mean == Approx(15).epsilon(0.03));
  CHECK(tuned_from(three) == "a2");
}

TEST_CASE("the cores excuse only as much as they changed, and only in that direction") {
  const auto gate = [](double time, model::core_state cores) {
    const record old = record_taking(1, {100, 1});
    const record fresh = record_taking(time, cores);
    const record_comparison found(old, fresh, 0.05);
    return std::string(!found.regressions.empty() ? "regression"
                       : found.judged_rows == 0   ? "excused"
                                                  : "passes");
  };
  CHECK(gate(3, {400, 1}) == "excused");
  CHECK(gate(19, {400, 1}) == "regression");
  CHECK(gate(1.3, {100, 1.3}) == "excused");
  CHECK(gate(2, {100, 1.3}) == "regression");
  CHECK(gate(1.3, {25, 1}) == "regression");
  CHECK(gate(1.3, {100, 0.5}) == "regression");
  CHECK(gate(0.5, {25, 1}) == "excused");
  CHECK(gate(0.5, {400, 1}) == "passes");
  CHECK(gate(1, {400, 1}) == "passes");
}

TEST_CASE("launches are left unbound for NCCL alone") {
  for (const auto& [line, unbound] :
       {std::pair{"--method nccl-tests", false}, std::pair{"--format=nccl-tests --transport mpi", false},
        std::pair{"--traffic file:nccl.csv", false}, std::pair{"-g 2 --transport mpi", false},
        std::pair{"-g 2 --memory cuda", false}, std::pair{"-g2", true},
        std::pair{"--transport mpi,NCCL", true}, std::pair{"--transport=nccl", true}}) {
    CAPTURE(line);
    const plan::options o = app::parse_command_line({}, split(concat("p ", line), ' '));
    CHECK((app::command_to_repeat("p", o).job.bind_to == "none") == unbound);
  }
}

TEST_CASE("JSON and TOML are refused beyond their depth, and only there") {
  const auto repeated = [](const std::string& part, std::size_t times) {
    return join(std::vector<std::string>(times, part), "");
  };
  CHECK(parse_json(repeated("[", 64) + R"("\"[[\\")" + repeated("]", 64), "f").is_array());
  CHECK_THROWS_WITH(parse_json(R"(["\\",)" + repeated("[", 64), "f"), has("limit of 64"));
  CHECK_THROWS_WITH(model::results_file::from_text("f", repeated("{\"a\":", 200'000)),
                    has("f is nested deeper"));
  for (const std::string& deep :
       {repeated("a.", 200'000) + "a = 1", "[" + repeated("'a' . ", 200'000) + "a]",
        "a = " + repeated("[", 200'000), "a = " + repeated("{a=", 200'000),
        "b = '''x''''\n" + repeated("a.", 17), "b = '\\' # '\n" + repeated("a.", 17)})
    CHECK_THROWS_WITH(plan_reader::read("p", deep), has("limit of 16"));
  const std::string marks = repeated(".[", 100);
  CHECK_NOTHROW(require_shallow_toml(
      concat("# ", marks, "\na = \"\\\"", marks, "\"\nb = '''\n'", marks, "'''\nc = ''"), "p"));
}

TEST_CASE("the launches that verdicts need are known from the plan and one launch's rows", "[budget]") {
  const auto needed = [](const std::vector<std::size_t>& ranks, int contenders) {
    app::launch_schedule schedule;
    for (const std::size_t each : ranks) schedule.configurations.push_back({.ranks = each});
    std::vector<app::launch_row> rows;
    rows.reserve(2 * static_cast<std::size_t>(contenders));
    for (int i = 0; i < 2 * contenders; ++i)
      rows.push_back({.name = row_named(concat("a", i / 2), i % 2 == 0 ? 8 : 16), .time = 1});
    return app::launches_for_verdicts(schedule, rows);
  };
  CHECK(needed({2, 4}, 1) == 0);
  CHECK(needed({2, 2, 4, 4}, 0) == 4);
  CHECK(needed({2}, 2) == 6);
  CHECK(needed({2}, 5) == 8);
  CHECK(needed({2, 2}, 2) == 7);
}
