// Hands each row to the machine-readable outputs that were asked for: files, or standard output.
#pragma once

#include <collbench/detail/output/json_sink.hpp>
#include <collbench/detail/output/output_request.hpp>
#include <collbench/detail/output/rows_file.hpp>
#include <collbench/detail/output/samples_file.hpp>
#include <collbench/detail/output/text_sink.hpp>
#include <collbench/detail/output/timeline_file.hpp>

namespace collbench::detail::output {

class result_files {
 public:
  explicit result_files(const output_request& request) : request_(&request) {}

  void open(const benchmark_context& context, const model::job_facts& facts, bool all_validated) {
    const auto sink_for = [&](const std::string& path, const std::string& format) -> std::unique_ptr<sink> {
      if (format == "json") return std::make_unique<json_sink>(path, context, facts, request_->method);
      return std::make_unique<text_sink>(path, format, context, facts);
    };
    const plan::output_options& paths = request_->output;
    const plan::benchmark_flags& flags = request_->benchmark;
    // All files are claimed before the first is emptied.
    if (!paths.samples_path.empty()) samples_.emplace(paths.samples_path, all_validated);
    if (!paths.csv_path.empty()) rows_.emplace(paths.csv_path);
    if (!paths.timeline_path.empty()) timeline_.emplace(paths.timeline_path);
    if (!flags.out.empty()) file_ = sink_for(flags.out, flags.out_format);
    if (!request_->prints_tables()) display_ = sink_for("", flags.format);
    if (samples_) samples_->begin();
    if (rows_) rows_->begin();
    if (timeline_) timeline_->begin();
  }

  void add_plain(const benchmark_row& row, bool to_file) const { write(row, nullptr, to_file, !to_file); }

  /// One repetition that was measured or wrong.
  void add(const row_identity& id, const model::result& r) {
    const plan::benchmark_flags& flags = request_->benchmark;
    const benchmark_row row = to_row(id, r);
    const bool wrong = r.ended == model::case_status::wrong;
    if (rows_) rows_->add(json_row(row, r), r);
    if (timeline_) timeline_->add(r);
    const auto earlier_cycles = static_cast<long long>(std::max<std::size_t>(r.cycle, 1) - 1);
    if (samples_ && !wrong)
      samples_->add(r.key.full_name(), id.repetition + earlier_cycles * id.repetitions, r);
    const bool always = wrong || id.repetitions == 1;
    write(row, &r, always || !flags.file_aggregates_only, always || !flags.display_aggregates_only);
  }

  void add_aggregates(const row_identity& id, const std::vector<model::result>& repetitions) const {
    std::vector<benchmark_row> rows;
    rows.reserve(repetitions.size());
    for (const model::result& each : repetitions) rows.push_back(to_row(id, each));
    const model::result middle = model::representative(repetitions);
    for (const benchmark_row& row : aggregates_of(rows)) write(row, &middle, true, true);
  }

  void end_cycle() const {
    if (file_) file_->end_cycle();
    if (display_) display_->end_cycle();
  }

  void finish(const model::run_outcome& outcome) {
    if (timeline_) timeline_->finish();
    if (file_) file_->finish(outcome);
    if (display_) display_->finish(outcome);
  }

 private:
  void write(const benchmark_row& row, const model::result* ours, bool to_file, bool to_display) const {
    if (file_ && to_file) file_->add(row, ours);
    if (display_ && to_display) display_->add(row, ours);
  }

  const output_request* request_;
  std::unique_ptr<sink> file_;
  std::unique_ptr<sink> display_;
  std::optional<samples_file> samples_;
  std::optional<rows_file> rows_;
  std::optional<timeline_file> timeline_;
};

}  // namespace collbench::detail::output
