// The calls of one of AICB's workloads.
#pragma once

#include <collbench/detail/util/cells.hpp>
#include <collbench/detail/util/printable.hpp>
#include <collbench/detail/util/values.hpp>
#include <utility>

#include "workload/recording.hpp"

namespace collbench::detail {

class aicb_file {
 public:
  static bool is_header(std::string_view line) {
    return line.size() < 1000 && line.find("NCCL") == std::string_view::npos &&
           plain_name(line).find("commtype") != std::string::npos &&
           table_header(std::string(line)).has("comm_type");
  }

  explicit aicb_file(const std::string& header) : header_(header) {
    if (!header_.has("msg_size")) throw usage_error("there is no column called msg_size");
  }

  void read(const std::string& line) {
    const std::vector<std::string> cells = header_.cells(line);
    if (cells.empty() || in_later_stage_) return;
    // A pipeline has a list of calls for each stage.
    if (cells[0].starts_with("pp_stage")) {
      in_later_stage_ = true;
      found_.notes.emplace_back("took the first of the pipeline's stages");
      return;
    }
    const std::string kind = split(header_.cell(cells, "comm_type"), '.').back();
    if (same_name(kind, "epoch_end")) {
      step_has_ended_ = true;
    } else if (same_name(kind, "isend") || same_name(kind, "irecv")) {
      ++found_.left_out[std::string(transfers_left_out)];
    } else if (!same_name(kind, "computation") && !same_name(kind, "comm_type")) {
      read_call(kind, cells);
    }
  }

  /// AICB numbers its ranks by tensor, expert and then data parallelism.
  [[nodiscard]] recording finish() && {
    for (std::size_t i = 0; i < found_.calls.size(); ++i) {
      const long long stride = 1LL * (axes_[i] > 0 ? tensor_ranks_ : 1) * (axes_[i] > 1 ? expert_ranks_ : 1);
      found_.calls[i].stride = static_cast<int>(std::min(stride, 1'000'000'000LL));
    }
    return std::move(found_);
  }

 private:
  /// It replays every rooted call from rank 0, and states no types.
  void read_call(const std::string& kind, const std::vector<std::string>& cells) {
    recorded_call call{.collective = collective_in(kind)};
    if (call.collective.empty()) throw usage_error(concat("unknown comm_type '", as_one_line(kind), "'"));
    if (cells.size() > header_.names().size())
      throw usage_error(
          concat("it has ", cells.size(), " cells, and the header has ", header_.names().size()));
    const std::string size = header_.cell(cells, "msg_size");
    if (size.empty()) throw usage_error("msg_size is missing");
    if (call.collective != "barrier") call.bytes = size_in_cell(size);
    if (call.collective.find("reduce") != std::string_view::npos) call.op = reduction::sum;
    call.in_place = call.collective != "all_to_all" && call.collective != "barrier";
    const std::string ranks = header_.cell(cells, "comm_group_size");
    if (!ranks.empty() && !is_missing(ranks)) call.ranks = whole_in_cell(ranks, "comm_group_size", 1);
    const std::string group = split(header_.cell(cells, "comm_group"), '.').back();
    if (same_name(group, "tp_group")) tensor_ranks_ = std::max(call.ranks, 1);
    if (same_name(group, "ep_group")) expert_ranks_ = std::max(call.ranks, 1);
    if (std::exchange(step_has_ended_, false)) found_.step_starts.push_back(found_.calls.size());
    found_.calls.push_back(call);
    axes_.push_back(same_name(group, "ep_dp_group")                                ? 2
                    : same_name(group, "dp_group") || same_name(group, "ep_group") ? 1
                                                                                   : 0);
  }

  table_header header_;
  recording found_;
  std::vector<int> axes_;  ///< By call: how many kinds of parallelism vary faster than its group.
  int tensor_ranks_ = 1;
  int expert_ranks_ = 1;
  bool step_has_ended_ = true;
  bool in_later_stage_ = false;
};

}  // namespace collbench::detail
