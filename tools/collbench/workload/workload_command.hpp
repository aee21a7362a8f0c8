// collbench workload: the CSV that --workload runs, from a log or a trace.
#pragma once

#include <collbench/detail/app/option_table.hpp>
#include <collbench/detail/system/complain.hpp>
#include <collbench/detail/util/growing_file.hpp>

#include "workload/recordings.hpp"

namespace collbench::detail {

class workload_command {
 public:
  exit_status run(const std::vector<std::string>& argv) {
    app::option_table table;
    table.value("o,out", "FILE", "Write the CSV there [standard output]",
                [this](app::option_table::text v) { out_ = v; });
    table.value("step", "N", "Take only this step of a trace or an AICB file, from 1 [all]",
                [this](app::option_table::text v) { step_ = parse_whole(v, 1, 1'000'000'000); });
    table.flag("h,help", "Print this text", help_);
    const std::vector<std::string> paths = table.read(argv);
    if (help_) {
      fmt::print(
          "Usage: collbench workload INPUT [options]\nWrites the CSV for --workload from NCCL's log, a trace "
          "of "
          "PyTorch's profiler, or an AICB file.\n\n{}",
          table.help());
      return exit_status::ok;
    }
    if (paths.size() != 1) throw usage_error("name one log, trace or AICB file: collbench workload INPUT");
    require_safe_outputs({{out_}}, paths);
    recording found = read_recording(paths[0]);
    for (const auto& [what, calls] : found.left_out) system::complain(concat("left out ", calls, " ", what));
    if (found.calls.empty()) {
      throw usage_error(concat(paths[0],
                               " has no collective calls. NCCL logs them under NCCL_DEBUG=INFO with "
                               "NCCL_DEBUG_SUBSYS=INIT,COLL, a trace has them as events with a \"Collective "
                               "name\", and an AICB file under a header with comm_type"));
    }
    if (step_ != 0) found.keep_step(step_);
    if (found.calls.empty()) throw usage_error(concat("step ", step_, " has no collective calls"));
    growing_file(out_).finish(workload_csv(found.calls));
    for (const std::string& note : found.notes) system::complain(note);
    system::complain(
        concat("wrote ", counted(found.calls.size(), "call"),
               step_ == 0 && found.step_starts.size() > 1
                   ? concat(" of ", found.step_starts.size(), " steps; --step N takes one of them")
                   : ""));
    return exit_status::ok;
  }

 private:
  std::string out_;
  std::size_t step_ = 0;
  bool help_ = false;
};

}  // namespace collbench::detail
