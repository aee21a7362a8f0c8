// Rank 0's part: the cases as Google Benchmark sees them. It decides which case runs when and how often;
// collbench does the timing.
#pragma once

#include <benchmark/benchmark.h>

#include <collbench/detail/app/plain_benchmark_watch.hpp>
#include <collbench/detail/measure/protocol.hpp>
#include <collbench/detail/output/outputs.hpp>
#include <optional>
#include <set>
#include <sstream>

namespace collbench::detail::app {

/// Hands Google Benchmark its flags. It keeps a pointer to the program's name.
inline void initialise_benchmark(const plan::options& o, bool on_terminal) {
  static std::vector<std::string> words;
  words = {o.program};
  words.insert(words.end(), o.benchmark.passed_on.begin(), o.benchmark.passed_on.end());
  // It would ask the rank's own descriptor, which Open MPI makes a terminal wherever the output goes.
  std::string colour = environment("BENCHMARK_COLOR").value_or("auto");
  for (const std::string& word : words) {
    if (word.starts_with("--benchmark_color")) colour = split(word, '=').back();
  }
  if (!on_terminal && same_name(colour, "auto")) words.emplace_back("--benchmark_color=false");
  // It would empty the real file at once, and leave it unclosed if the job dies.
  words.emplace_back("--benchmark_out=/dev/null");
  std::vector<char*> argv = pointers_to(words);
  int argc = static_cast<int>(words.size());
  benchmark::Initialize(&argc, argv.data());
  if (argc > 1) {
    throw usage_error(
        concat("unknown option '", argv[1],
               "'; Google Benchmark's are written --benchmark_NAME=VALUE, with the names filter, "
               "list_tests, repetitions, enable_random_interleaving, out, out_format, format, time_unit, "
               "context and min_time"));
  }
}

class benchmark_bridge {
 public:
  benchmark_bridge(const plan::run_plan& cases, const plan::options& o, const model::job_facts& facts,
                   measure::protocol& ranks, output::outputs& out, system::watchdog& guard)
      : plan_(&cases),
        o_(&o),
        facts_(&facts),
        ranks_(&ranks),
        out_(&out),
        guard_(&guard),
        plain_watch_(guard, facts.host_of_rank.size() > 1 ? o.method.hang_after(0) : 0),
        repetitions_done_(cases.comparisons.size()) {}

  exit_status run() {
    guard_->enter(system::phase::elsewhere);
    for (std::size_t compared = 0; compared < plan_->comparisons.size(); ++compared) {
      for (const plan::planned_contender& m : plan_->comparisons[compared].contenders)
        register_case(compared, m);
    }
    plain_reporter display(*this, false);
    plain_reporter file(*this, true);
    std::ostringstream no_match;
    display.SetErrorStream(&no_match);
    // Given ".", its default, Google Benchmark copies its list once for each case. "^" matches the same.
    const bool everything = contains({"", "all", "."}, o_->selection.filter);
    if (benchmark::RunSpecifiedBenchmarks(&display, &file, everything ? "^" : o_->selection.filter) != 0)
      return o_->benchmark.list ? exit_status::ok : further_cycles();
    system::complain(why_nothing_runs());
    return exit_status::bad_usage;
  }

 private:
  /// Passes on the rows of plain BENCHMARK()s.
  class plain_reporter final : public benchmark::BenchmarkReporter {
   public:
    plain_reporter(benchmark_bridge& to, bool for_file) : bridge_(&to), for_file_(for_file) {}

    bool ReportContext(const Context& context) override {
      context_.emplace(context);
      if (!for_file_) bridge_->out_->begin(context, *bridge_->facts_);
      return true;
    }

    void ReportRuns(const std::vector<Run>& rows) override {
      bridge_->plain_watch_.note_progress();
      if (rows.empty() || bridge_->names_.contains(rows.front().run_name.function_name)) return;
      bridge_->out_->add_plain(rows, for_file_);
      if (for_file_ || bridge_->o_->benchmark.format != "console") return;
      // NOLINTNEXTLINE(readability-qualified-auto): after 1.9.5 it is a unique_ptr
      static const auto stock = benchmark::CreateDefaultDisplayReporter();
      if (context_) output::report_context(*stock, *context_, *bridge_->facts_);
      context_.reset();
      stock->ReportRuns(rows);
      stock->GetOutputStream().flush();
    }

   private:
    benchmark_bridge* bridge_;
    bool for_file_;
    std::optional<Context> context_;
  };

  /// Google Benchmark runs once in a process, so the cycles after the first do without it.
  exit_status further_cycles() {
    for (std::size_t done = 1; done != o_->method.cycles && out_->begin_next_cycle(); ++done) {
      for (std::size_t compared = 0; compared < plan_->comparisons.size(); ++compared) {
        for (int repetition = 0; repetition < repetitions(compared); ++repetition) measure(compared);
      }
    }
    const exit_status status = out_->complete();
    const double taken = ranks_->elapsed();
    if (const std::optional<double> total = o_->method.total_time; total && taken > 1.1 * *total + 0.1)
      system::complain(
          fmt::format("the run took {:.1f} s, not --time {:g}: each case needs its checks and the fewest "
                      "samples for an answer",
                      taken, *total));
    return status;
  }

  [[nodiscard]] int repetitions(std::size_t compared) const {
    return o_->benchmark.repetitions_for(plan_->comparisons[compared].calling.settings);
  }

  void measure(std::size_t compared) {
    plain_watch_.note_progress(true);
    out_->show_progress(compared, ranks_->seconds_left());
    out_->add(compared, ranks_->command(compared));
    plain_watch_.note_progress();
  }

  void register_case(std::size_t compared, const plan::planned_contender& m) {
    names_.insert(m.name);

    benchmark::RegisterBenchmark(m.name.c_str(), [this, compared,
                                                  visits = 0](benchmark::State& state) mutable {
      // Whichever contender of a comparison is visited first measures the repetition for all.
      // The visits follow the flag, so the last makes up for a sweep that asks for more.
      const int due = ++visits < o_->benchmark.repetitions ? std::min(visits, repetitions(compared))
                                                           : repetitions(compared);
      for (; repetitions_done_[compared] < due; ++repetitions_done_[compared]) measure(compared);
      // Longer than any minimum time, so that Google Benchmark does not come back for more iterations.
      while (state.KeepRunningBatch(state.max_iterations)) state.SetIterationTime(1e9);
    })->UseManualTime();
  }

  [[nodiscard]] std::string why_nothing_runs() const {
    std::vector<std::string> causes = output::skip_lines(plan_->skipped);
    causes.insert(causes.end(), plan_->notes.begin(), plan_->notes.end());
    if (plan_->skipped.empty() && plan_->filtered_out != 0) {
      return concat("--benchmark_filter='", o_->selection.filter,
                    "' matches no case; --benchmark_list_tests without it shows their names");
    }
    return concat("the sweep is empty",
                  causes.empty() ? ": the options leave nothing of what this program registers" : ":\n  ",
                  join(causes, "\n  "));
  }

  const plan::run_plan* plan_;
  const plan::options* o_;
  const model::job_facts* facts_;
  measure::protocol* ranks_;
  output::outputs* out_;
  system::watchdog* guard_;
  plain_benchmark_watch plain_watch_;
  std::vector<int> repetitions_done_;
  std::set<std::string> names_;
};

}  // namespace collbench::detail::app
