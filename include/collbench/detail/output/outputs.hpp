// Passes each result to the store, the files, the terminal and the tally. The watchdog's thread may end the
// output at any moment, so all of it is locked.
#pragma once

#include <collbench/detail/output/result_files.hpp>
#include <collbench/detail/output/run_tally.hpp>
#include <collbench/detail/output/terminal_output.hpp>
#include <ctime>
#include <mutex>

namespace collbench::detail::output {

class outputs {
 public:
  outputs(const plan::run_plan& cases, output_request request, bool on_terminal, std::FILE* stream = stdout)
      : plan_(&cases),
        request_(std::move(request)),
        store_(cases.comparisons, request_.benchmark),
        files_(request_),
        terminal_(cases, request_, on_terminal, stream) {
    for (const plan::comparison& compared : cases.comparisons) {
      first_case_.push_back(retired_.size());
      retired_.resize(retired_.size() + compared.contenders.size());
    }
  }

  /// Called once something is known to run, so that a mistake in the command does not empty an old file.
  void begin(const benchmark_context& context, const model::job_facts& facts) {
    const std::lock_guard lock(mutex_);
    facts_ = &facts;
    for (model::skipped_case skipped : plan_->skipped) {
      skipped.reason = facts.to_show(skipped.reason);
      tally_.add_skipped(std::move(skipped));
    }
    files_.open(context, facts, request_.validated() && plan::all_checked(plan_->comparisons));
    terminal_.start_tables(facts);
    terminal_.show_header(facts);
    terminal_.show_skipped(tally_.skipped());
  }

  /// Rows of plain BENCHMARK()s, which Google Benchmark has already chosen for the file or the display.
  void add_plain(const std::vector<benchmark_row>& rows, bool to_file) {
    const std::lock_guard lock(mutex_);
    tally_.add_measured();
    for (const benchmark_row& row : rows) files_.add_plain(row, to_file);
  }

  void show_progress(std::size_t index, std::optional<double> seconds_left) {
    const std::lock_guard lock(mutex_);
    terminal_.show_progress(plan_->comparisons[index], store_, seconds_left);
  }

  /// One repetition of the comparison with that index, with a result for each contender.
  void add(std::size_t index, std::vector<model::result> results) {
    const std::lock_guard lock(mutex_);
    if (ended_) return;
    const plan::comparison& compared = plan_->comparisons[index];
    for (std::size_t c = 0; c < results.size(); ++c) describe(results[c], compared, compared.contenders[c]);
    // All are stored before any is written, so that the tables are whole if a write fails.
    comparison_results& stored = store_.add(index, std::move(results));
    for (std::size_t c = 0; c < stored.size(); ++c) report_latest(index, c, stored[c]);
    terminal_.show_tables(store_, false);
  }

  /// Lets go of the finished cycle's results. There is no next one after a wrong result, or after none.
  bool begin_next_cycle() {
    const std::lock_guard lock(mutex_);
    if (tally_.any_wrong() || !std::exchange(measured_in_cycle_, false)) return false;
    files_.end_cycle();
    store_ = {plan_->comparisons, request_.benchmark};
    ++cycle_;
    terminal_.start_tables(*facts_);
    return true;
  }

  /// For a run in which every case has had its turn.
  exit_status complete() {
    const std::lock_guard lock(mutex_);
    // The watchdog has closed the files after a crash that a handler of the program's survived.
    if (ended_) return exit_status::failed;
    model::run_outcome outcome = tally_.outcome(terminal_.failed());
    outcome.curves = store_.curves();
    end(outcome);
    if (!outcome.reason.empty()) system::complain(outcome.reason);
    return outcome.status;
  }

  /// The name and the fault of the first case that was wrong; empty if none was.
  [[nodiscard]] const std::string& first_wrong() const { return tally_.first_wrong(); }

  /// For the watchdog. It does not wait long for a main thread that is stuck in a write.
  void abandon(exit_status status, const std::string& reason) {
    const std::unique_lock lock(mutex_, std::chrono::seconds(1));
    try {
      if (lock)
        end({.status = status,
             .completed = false,
             .reason = request_.output.anonymize ? "the run did not complete" : reason,
             .skipped = tally_.skipped()});
    } catch (const error& e) {
      if (reason.find(e.what()) == std::string::npos) system::complain(e.what());
    }
  }

 private:
  /// Adds what measuring does not know.
  void describe(model::result& r, const plan::comparison& compared,
                const plan::planned_contender& planned) const {
    r.key = compared.key(planned.runs->transport_name(), planned.label);
    r.validated = request_.validated() && compared.collective->checked;
    r.reason = facts_->to_show(r.reason);
    r.name_slowest_group();
    if (request_.method.cycles != 1) r.cycle = cycle_;
    if (!request_.output.timestamps) return;
    const std::time_t now = std::time(nullptr);
    std::tm parts{};
    r.timestamp.resize(32);
    r.timestamp.resize(
        std::strftime(r.timestamp.data(), r.timestamp.size(), "%FT%TZ", gmtime_r(&now, &parts)));
  }

  void report_latest(std::size_t index, std::size_t c, std::vector<model::result>& repetitions) {
    const plan::comparison& compared = plan_->comparisons[index];
    const plan::benchmark_flags& flags = request_.benchmark;
    const row_identity id{first_case_[index] + c, static_cast<int>(repetitions.size()) - 1,
                          flags.repetitions_for(compared.calling.settings), compared.calling.settings.unit};
    model::result& r = repetitions.back();
    const bool retired_before = retired_[id.family];
    retired_[id.family] = r.ended != model::case_status::measured;
    if (r.ended != model::case_status::measured && retired_before) return;
    if (r.ended == model::case_status::skipped) {
      tally_.add_skipped(plan::skip(compared, compared.contenders[c], r.reason));
      return;
    }
    if (r.ended == model::case_status::wrong) {
      tally_.add_wrong(r);
      files_.add(id, r);
      return;
    }
    tally_.add_measured();
    measured_in_cycle_ = true;
    files_.add(id, r);
    terminal_.see(compared, r);
    r.by_rank = {};
    r.timeline = std::vector<timeline_span>();
    if (id.repetitions == 1 || !(flags.file_aggregates_only || flags.display_aggregates_only))
      forget_ranks(r);
    if (id.repetitions == 1 || id.repetition + 1 != id.repetitions) return;
    files_.add_aggregates(id, repetitions);
    for (model::result& each : repetitions) forget_ranks(each);
  }

  /// What grows with the ranks is let go once it is written.
  static void forget_ranks(model::result& r) {
    r.by_group = {};
    r.cpus = r.memory_nodes = {};
  }

  void end(const model::run_outcome& outcome) {
    if (std::exchange(ended_, true)) return;
    files_.finish(outcome);
    terminal_.show_tables(store_, true);
    terminal_.show_skipped(tally_.skipped());
  }

  std::timed_mutex mutex_;
  const plan::run_plan* plan_;
  output_request request_;
  result_store store_;
  result_files files_;
  terminal_output terminal_;
  run_tally tally_;
  const model::job_facts* facts_ = nullptr;
  std::vector<std::size_t> first_case_;  ///< By comparison.
  std::vector<bool> retired_;            ///< By case: wrong or skipped, and reported.
  std::size_t cycle_ = 1;
  bool measured_in_cycle_ = false;
  bool ended_ = false;
};

}  // namespace collbench::detail::output
