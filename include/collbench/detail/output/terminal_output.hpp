// What a person sees of a run: the header, remarks, progress and the tables.
#pragma once

#include <collbench/detail/output/header.hpp>
#include <collbench/detail/output/nccl_tests_table.hpp>
#include <collbench/detail/output/tables.hpp>
#include <collbench/detail/plan/run_plan.hpp>
#include <collbench/detail/system/complain.hpp>
#include <cstdio>

namespace collbench::detail::output {

class terminal_output {
 public:
  terminal_output(const plan::run_plan& cases, const output_request& request, bool on_terminal,
                  std::FILE* stream)
      : plan_(&cases),
        request_(&request),
        stream_(stream),
        shows_progress_(request.prints_tables() && on_terminal) {}

  void show_header(const model::job_facts& facts) const {
    if (request_->prints_tables() && !plan_->comparisons.empty()) {
      remark(job_header(facts) + method_header(plan_->comparisons, request_->method));
    } else if (!facts.origin.differences.empty()) {
      remark(difference_lines(facts.origin));
    }
    for (const std::string& note : plan_->notes) remark("note: " + facts.to_show(note));
  }

  /// Shows those that it has not shown yet.
  void show_skipped(const std::vector<model::skipped_case>& all) {
    const std::size_t shown = std::exchange(skips_shown_, all.size());
    for (const std::string& line : skip_lines(std::span(all).subspan(shown))) remark(line);
  }

  void show_progress(const plan::comparison& next, const result_store& results,
                     std::optional<double> seconds_left) const {
    if (shows_progress_)
      print(concat("[", results.added() + 1, "/", results.expected(), "] ", next.subject(), " ",
                   format_size(next.bytes()),
                   seconds_left ? concat(", about ", duration_text(std::ceil(*seconds_left)), " left") : "",
                   "\r"));
  }

  /// For each cycle.
  void start_tables(const model::job_facts& facts) {
    if (!request_->prints_tables()) return;
    if (request_->output.nccl_tests_format) {
      tables_ = std::make_unique<nccl_tests_table>(plan_->comparisons, *request_, facts);
    } else {
      tables_ = std::make_unique<table_writer>(plan_->comparisons, *request_, facts.host_of_rank);
    }
  }

  void see(const plan::comparison& compared, const model::result& r) const {
    if (tables_) tables_->see(compared, r);
  }

  void show_tables(const result_store& results, bool end) const {
    if (tables_) print(tables_->advance(results, end));
  }

  [[nodiscard]] bool failed() const { return std::ferror(stream_) != 0; }

 private:
  void print(const std::string& text) const {
    std::fputs(shows_progress_ ? ("\033[K" + text).c_str() : text.c_str(), stream_);
    std::fflush(stream_);
  }

  /// Machine-readable output stays clean, and nccl-tests' parsers pass over lines that start with #.
  void remark(std::string lines) const {
    if (lines.ends_with('\n')) lines.pop_back();
    if (request_->output.nccl_tests_format) lines = "# " + join(split(lines, '\n'), "\n# ");
    request_->prints_tables() ? print(lines + "\n") : system::complain(lines);
  }

  const plan::run_plan* plan_;
  const output_request* request_;
  std::FILE* stream_;
  bool shows_progress_;
  std::unique_ptr<table_format> tables_;
  std::size_t skips_shown_ = 0;
};

}  // namespace collbench::detail::output
