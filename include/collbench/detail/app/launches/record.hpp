// What the journal keeps of one launch, and why a launch has failed.
#pragma once

#include <collbench/detail/model/results_file.hpp>
#include <csignal>
#include <cstring>
#include <map>

namespace collbench::detail::app {

/// The system's words for a lack of room, if `text` has them.
inline std::string lack_of_room_in(std::string_view text) {
  for (const char* words :
       {std::strerror(ENOSPC), std::strerror(EDQUOT), std::strerror(EFBIG), strsignal(SIGXFSZ)}) {
    if (text.find(words) != std::string_view::npos) return words;
  }
  return {};
}

/// collbench's own message, or else the first line with words in it.
inline std::string complaint_in(const std::string& output) {
  const std::size_t ours = output.find("collbench: ");
  const std::size_t at =
      ours != std::string::npos ? ours + 11 : std::min(output.find_first_not_of("-= \n"), output.size());
  std::size_t end = output.find('\n', at);
  if (end != std::string::npos && end != 0 && output[end - 1] == ':') end = output.find('\n', end + 1);
  std::vector<std::string> words =
      split(join(split(output.substr(at, std::min<std::size_t>(end - at, 600)), '\n'), " "), ' ');
  std::erase(words, "");
  return join(words, " ");
}

/// Never empty. `complaint` is from the launch's output, and `file` holds its results.
inline std::string reason_of_failure(int status, const std::string& complaint,
                                     const std::optional<model::results_file>& file) {
  if (!complaint.empty()) return complaint;
  if (status > 128 && status < 128 + NSIG)
    return concat("it was ended by a signal: ", strsignal(status - 128));
  if (!file) return "it left neither results nor a message";
  return file->reason.empty() ? "its launcher failed after the results were written" : file->reason;
}

/// What the journal keeps of a case. A wrong one has no time.
struct launch_row {
  std::string name;
  int ranks = 0;
  double time = 0;
  double error = 0;    ///< The reach of its interval, as a share of the time.
  double speedup = 0;  ///< Over its baseline; 0 outside a comparison.
  std::string chosen{};
  double bus_factor = 1;
  double ceiling = 0;
  model::core_state cores{};
  std::optional<model::overlap_figures> overlap{};
  double mean = 0;     ///< 0 where it is not known.
  bool mixed = false;  ///< The launch's verdict.
  bool slower_on_average = false;
  bool validated = true;
  std::optional<double> error_rms{};
  std::optional<double> error_max{};
  model::counter_values counters{};
};

inline std::vector<launch_row> launch_rows(const model::results_file& file) {
  std::vector<launch_row> rows;
  rows.reserve(file.cases.size());
  for (const auto& [name, r] : file.cases) {
    const auto& c = r.estimate.against_baseline;
    rows.push_back({name, r.ranks, r.time(), r.estimate.time.relative_error(),
                    c                    ? c->speedup
                    : r.baseline.empty() ? 0
                                         : 1,
                    r.chosen, r.bus_factor, r.bound.rate, r.cores, r.overlap, r.estimate.time.mean,
                    c && c->outcome == stats::verdict::mixed, r.estimate.slower_on_average, r.validated,
                    r.error_rms, r.error_max, r.user_counters});
  }
  return rows;
}

struct launch_record {
  std::size_t launch = 0;
  std::string failure;  ///< Empty if it ran to its end.
  double seconds = 0;
  std::map<std::string, std::string> without_effect;  ///< By axis, why.
  std::uint64_t placement = 0;                        ///< A digest of the ranks' hosts and CPUs.
  int hosts = 1;
  std::vector<launch_row> rows;
  std::vector<std::string> caveats{};
  std::vector<std::string> skipped{};
  std::uint64_t conditions = 0;  ///< A digest of its settings and libraries; 0 if it recorded none.

  /// A crash or a wrong result is a finding, and stays. A launch that found no room, or that never came to
  /// measure, says nothing about its configuration.
  [[nodiscard]] bool deserves_another_try() const {
    const auto is_wrong = [](const launch_row& row) { return !(row.time > 0); };
    return !failure.empty() && std::none_of(rows.begin(), rows.end(), is_wrong) &&
           (placement == 0 || !lack_of_room_in(failure).empty());
  }

  /// The next try replaces its results file, so nothing may rest on that.
  void forget_rows_until_tried_again() {
    if (!deserves_another_try()) return;
    rows.clear();
    conditions = 0;
  }
};

/// Nothing if the file is absent or damaged.
inline std::optional<model::results_file> results_in(const std::string& path) {
  try {
    return model::results_file::read(path);
  } catch (const usage_error&) {
    return std::nullopt;
  }
}

}  // namespace collbench::detail::app
