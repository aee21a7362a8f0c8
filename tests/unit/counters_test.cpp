// Counters, phases and errors, from the recorder to studies and reports, without ranks.
#include <collbench/detail/measure/driver.hpp>
#include <collbench/detail/output/timeline_file.hpp>

#include "report/charts.hpp"
#include "report/documents.hpp"
#include "report/rows_csv.hpp"
#include "study/stored_study.hpp"
#include "support/catch.hpp"
#include "support/process.hpp"

using namespace collbench::detail;

namespace {
namespace counting {

/// Each call sends 10 bytes and counts its `work`. Like a GPU's graph, a replay runs none of that code.
class replayable final : public registry::prepared_algorithm {
 public:
  void bind(const registry::batch& /*buffers*/) override { add(1000); }
  void capture(const registry::batch& calls, const registry::call_loop& /*loop*/) override { make(calls); }
  void drop_capture() override {}
  void queue(const registry::batch& /*buffers*/, std::size_t /*slot*/, std::size_t /*count*/) override {}
  void wait() override {}
  void queue_sample(const registry::batch& /*calls*/, const registry::call_loop& /*loop*/) override {}
  void* stream() override { return nullptr; }

  registry::stamps sample(const registry::batch& calls, const registry::call_loop& loop) override {
    if (loop.replays == 0) make(calls);
    return {};
  }

  registry::stamps sample_beside(const registry::batch& calls, const registry::call_loop& loop,
                                 const registry::computation& /*work*/) override {
    return sample(calls, loop);
  }

  double work = 3;

 private:
  void add(double value) {
    const std::size_t index = recorder.index_of("work", false);
    recorder.counters[index].value += value;
  }

  void make(const registry::batch& calls) {
    const std::array step{collbench::transfer{.sends = true, .bytes = 10}, collbench::transfer{.bytes = 7}};
    for (std::size_t i = 0; i < calls.calls; ++i, ++recorder.calls) {
      const phase_scope phase(recorder, "all");
      const span_scope noted(recorder, timeline_span::kind::step, "exchange", 0, step);
      add(work);
    }
  }
};

std::string name_of_row(const std::string& algorithm) {
  return "all_reduce/f32/sum/mpi/" + algorithm + "/world/inherit/out/latency/fresh/bytes:1024/manual_time";
}

/// Twelve launches of an exact and a lossy contender, as their journal gives them back.
app::study_summary lossy_study(const std::string& path) {
  study_plan plan;
  plan.launches = 12;
  plan.axes = {{"env", "A", {""}}};
  {
    app::study_folder folder(path);
    folder.open_to_run({}, {1, 2}, plan.order(), {});
    for (std::size_t i = 0; i < plan.launches; ++i) {
      app::launch_record record;
      record.launch = i;
      record.placement = record.conditions = 1;
      record.rows = {{.name = name_of_row("ring"),
                      .ranks = 2,
                      .time = 2e-6,
                      .speedup = 1,
                      .error_rms = 3e-8,
                      .error_max = 2e-7,
                      .counters = {{"bytes_sent", 1024}}},
                     {.name = name_of_row("int8"),
                      .ranks = 2,
                      .time = 1e-6,
                      .speedup = 2,
                      .error_rms = i == 3 ? 0.009 : 0.008,
                      .error_max = 0.04,
                      .counters = {{"phase:a|b", i == 5 ? 1 : 5e-7}, {"launches", -4}}}};
      folder.add(record);
    }
  }
  app::study_folder again(path);
  again.open_to_read(plan.order(), {});
  return summarise_study(plan, again.records());
}

}  // namespace counting
}  // namespace

TEST_CASE("counters are means of the rounds that were kept, also where a graph replays them", "[counters]") {
  for (const std::size_t replays : {0U, 5U}) {
    auto owned = std::make_unique<counting::replayable>();
    counting::replayable& algorithm = *owned;
    measure::driver runs(std::move(owned));
    const auto turn = [&](std::size_t calls) {
      const registry::batch batch{.calls = calls};
      const registry::call_loop loop{.replays = replays};
      runs.ready_for(batch, loop).sample(batch, loop);
    };
    turn(1);
    turn(2);
    runs.stop_watching_steps();
    for (std::size_t round = 0; round < 3; ++round) {
      algorithm.work = round == 1 ? 1e6 : 3;
      turn(4);
      runs.note_sample(round);
      algorithm.work = 50;
      turn(4);
    }
    runs.keep_samples({false, true, false});
    CHECK(runs.counters(false) ==
          model::counter_values{{"bytes_sent", 10}, {"messages_sent", 1}, {"work", 3}});
    CHECK(runs.counters(true).contains("phase:all"));
  }
}

TEST_CASE("a phase within itself counts once, and bad or endless names are refused", "[counters]") {
  call_recorder recorder;
  {
    const phase_scope outer(recorder, "a");
    {
      const phase_scope inner(recorder, "a");
      sleep_for(std::chrono::microseconds(10));
    }
    CHECK(recorder.counters.at(0).value == 0);
  }
  CHECK(recorder.counters.at(0).value >= 10e-6);
  for (const std::string& name :
       {std::string(), std::string("a\nb"), std::string("phase:a"), std::string(64, 'x')})
    CHECK_THROWS_WITH(recorder.index_of(name, false), has("needs a name"));
  for (std::size_t i = 1; i < most_counters; ++i) CHECK(recorder.index_of(concat(i), false) == i);
  CHECK_THROWS_WITH(recorder.index_of("a", false), has("'a' is one more"));
}

TEST_CASE("a timeline is JSON at any moment, and replaces only a timeline", "[counters]") {
  const support::scratch_folder folder;
  const std::string path = folder / "trace.json";
  {
    output::timeline_file file(path);
    file.begin();
    CHECK(nlohmann::json::parse(support::read_file(path))["traceEvents"].empty());
    const model::result r{.timeline = {{.name = {'"', '\xFF'},
                                        .start = std::chrono::nanoseconds(1500),
                                        .end = std::chrono::nanoseconds(4001)}},
                          .timeline_is_of_queuing = true};
    file.add(r);
    const nlohmann::json events = nlohmann::json::parse(support::read_file(path))["traceEvents"];
    CHECK(events.at(1)["args"]["name"] == "rank 0, queuing for its GPU");
    CHECK(events.at(2)["ts"] == 1.5);
    CHECK(events.at(2)["dur"] == 2.501);
  }
  CHECK_NOTHROW(require_safe_outputs({{path, file_kind::timeline}}));
  CHECK_THROWS_WITH(require_safe_outputs({{path, file_kind::results}}), has("holds a timeline"));
}

TEST_CASE("errors and counters pass through a study into its report", "[counters]") {
  const support::scratch_folder folder;
  const app::study_summary summary = counting::lossy_study(folder / "study");
  CHECK_THAT(app::summary_text(summary), has("a|b µs") && has(" 0.500 ") && has("bytes_sent") &&
                                             has("0.90%       4.0%      2.000") &&
                                             has("beats the baseline at 1 KiB (RMS error 0.90%)."));
  record_builder builder("study");
  const app::contest& contest = summary.contests.at(0);
  for (const app::contender_times& each : contest.all) builder.add("", 2, result_of(contest, each));
  const std::vector<record> records{builder.finish()};
  const report_content content{.flags = {},
                               .tables = {table_for(comparisons_in(every_series(records)).at(0))},
                               .notes = {},
                               .methods = {}};
  CHECK_THAT(markdown_report(content),
             has("| RMS error | max error | speed-up |") && has("| a\\|b µs |") &&
                 has("int8 (RMS error up to 0.90%) against ring (RMS error up to 3.0e-08): faster"));
  CHECK_THAT(rows_csv(records), has(R"(,label,"bytes_sent","counter:launches","phase:a|b")") &&
                                    has(",0.009,0.04,") && has(",,-4,5e-07\n"));
  std::map<std::string, chart> charts;
  for (const chart& c : chart_maker(records).charts) charts[c.stem] = c;
  CHECK_THAT(charts.at("all_reduce-2ranks-error-1024").data,
             has("# ring\n2 3e-08 2 2\n") && has("# int8\n1 0.009 1 1\n"));
  CHECK_THAT(charts.at("all_reduce-2ranks-counter-phase_a_b").data, has("1024 0.5 "));
  CHECK_THAT(charts.at("all_reduce-2ranks-counter-launches").commands, has("set yrange [-4.4:"));
}
