// What measuring a case gives.
#pragma once

#include <array>
#include <collbench/algorithm/recorder.hpp>
#include <collbench/detail/model/case_key.hpp>
#include <collbench/detail/model/ceiling.hpp>
#include <collbench/detail/model/counters.hpp>
#include <collbench/detail/model/step_share.hpp>
#include <collbench/detail/stats/curve.hpp>
#include <collbench/detail/stats/stopping.hpp>
#include <collbench/detail/util/error.hpp>
#include <collbench/detail/util/figures.hpp>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace collbench::detail::model {

/// The number in `collbench_format`. It rises when a reader of older files needs a migration.
inline constexpr int results_format = 1;

enum class case_status : std::uint8_t { measured, wrong, skipped };

struct overlap_figures {
  double share = 0;  ///< Of the collective's time, hidden behind the computation.
  stats::interval bounds{};
  double computing = 0;
  double both = 0;

  [[nodiscard]] std::string interval_text() const {
    return fmt::format("{:.0f}-{}", 100 * bounds.low, whole_percent(bounds.high));
  }

  /// The medians of rounds, or of launches.
  static overlap_figures across(const std::vector<overlap_figures>& all) {
    const auto summary_of = [&](double overlap_figures::* figure) {
      std::vector<double> values;
      values.reserve(all.size());
      for (const overlap_figures& each : all) values.push_back(each.*figure);
      return stats::summarise(values);
    };
    const stats::summary shares = summary_of(&overlap_figures::share);
    return {shares.median, shares.bounds, summary_of(&overlap_figures::computing).median,
            summary_of(&overlap_figures::both).median};
  }
};

/// In seconds; 0 where it was not measured.
struct core_state {
  double latency = 0;  ///< Of a cache line between the first two ranks' cores.
  double step = 0;     ///< Of an idle instruction on the slowest core.
};

/// The worst among the ranks' GPUs, as their driver told it before and after the samples.
struct gpu_state {
  double sm_clock = 0;      ///< In hertz; 0 if it is unknown.
  std::string throttled{};  ///< The causes, such as "power+heat"; empty if there was none.
};

struct group_time {
  std::vector<int> ranks;
  double time = 0;  ///< The median of its slowest rank.
};

/// One repetition of one case.
struct result {
  case_status ended = case_status::measured;
  std::string reason{};  ///< Why it was not measured. Nothing below means anything then.
  stats::estimate estimate{};
  std::size_t calls = 0;
  std::size_t bytes = 0;
  int ranks = 1;
  int groups = 1;
  double bus_factor = 1;
  std::string
      baseline{};  ///< The case it was compared with, which may be itself; empty outside a comparison.
  std::optional<int> slowest_rank{};
  std::string chosen{};  ///< By the library: NCCL's algorithm and protocol, or UCX's lanes.
  std::optional<overlap_figures> overlap{};
  std::size_t cycle = 0;  ///< From 1, where there are several.
  std::string timestamp{};
  std::vector<std::string> cpus{};  ///< By rank, as read back under a binding.
  std::vector<std::string> memory_nodes{};
  std::vector<group_time> by_group{};  ///< Where there are several. It is let go once it is written.
  std::string slowest_group{};         ///< Its ranks.
  double group_spread = 1;             ///< The slowest group's time over the fastest one's.
  ceiling bound{};
  core_state cores{};
  std::optional<std::size_t> late_starts{};    ///< Rounds, where ranks started by the clock.
  std::vector<double> launch_times{};          ///< Where the estimate is across launches.
  std::vector<std::vector<double>> by_rank{};  ///< Each rank's samples, if they were asked for.
  bool validated = true;                       ///< False under -c 0: nobody has looked at the output.
  case_key key{};                              ///< Empty until the result reaches the output.
  counter_values user_counters{};              ///< Filled through set_counter().
  std::optional<double> error_rms{};           ///< Over the RMS of the true result. Exact inputs give none.
  std::optional<double> error_max{};           ///< Of the worst element, over the same RMS.
  std::vector<timeline_span>
      timeline{};  ///< Rank by rank, if it was asked for. It is let go once it is written.
  bool timeline_is_of_queuing = false;  ///< On a GPU, a step returns once it is queued.
  std::string allocator{};              ///< Whose memory the buffers were; empty for collbench's own.
  gpu_state gpu{};
  double queuing = 0;  ///< The host's seconds for a call, which the device's clock leaves out.
  std::vector<step_share> step_shares{};  ///< Of a workload.

  [[nodiscard]] double time() const { return estimate.time.median; }
  [[nodiscard]] double algbw() const { return static_cast<double>(bytes) / time(); }
  [[nodiscard]] double busbw() const { return algbw() * bus_factor; }

  void name_slowest_group() {
    if (by_group.size() < 2) return;
    const auto [fastest, slowest] =
        std::minmax_element(by_group.begin(), by_group.end(),
                            [](const group_time& a, const group_time& b) { return a.time < b.time; });
    slowest_group = number_ranges(slowest->ranks);
    group_spread = slowest->time / fastest->time;
  }
};

/// Stands for all repetitions of a case: the one with the median time, with the largest error of any, and a
/// verdict only if all agree.
inline result representative(const std::vector<result>& repetitions) {
  for (const result& r : repetitions) {
    if (r.ended != case_status::measured) return r;
  }
  std::vector<double> times;
  times.reserve(repetitions.size());
  for (const result& r : repetitions) times.push_back(r.time());
  const double middle = stats::sorted(times)[times.size() / 2];
  result chosen = *std::find_if(repetitions.begin(), repetitions.end(),
                                [middle](const result& r) { return r.time() == middle; });
  for (const result& r : repetitions) {
    auto& ours = chosen.estimate.against_baseline;
    const auto& theirs = r.estimate.against_baseline;
    if (ours && (!theirs || theirs->outcome != ours->outcome)) ours->outcome = stats::verdict::undecided;
    if (ours) ours->margin = std::max(ours->margin, theirs ? theirs->margin : HUGE_VAL);
    chosen.estimate.slower_on_average = chosen.estimate.slower_on_average || r.estimate.slower_on_average;
    chosen.validated = chosen.validated && r.validated;
    if (chosen.gpu.throttled.empty()) chosen.gpu.throttled = r.gpu.throttled;
    chosen.error_rms = std::max(chosen.error_rms, r.error_rms);
    chosen.error_max = std::max(chosen.error_max, r.error_max);
  }
  return chosen;
}

inline constexpr std::string_view unchecked = "unchecked";

/// `text` is about a result, such as its verdict or its contender's name.
inline std::string marked_unless(bool validated, std::string_view text) {
  return validated ? std::string(text) : concat(text, text.empty() ? "(" : " (", unchecked, ")");
}

/// For tables without the column `chosen`. Empty unless a default made some of a step's calls.
inline std::string stand_in_note(const case_key& key, const std::string& chosen) {
  if (!key.is_step() || chosen.empty()) return {};
  return concat("In its step, ", key.transport, " ", key.algorithm, " uses ", as_one_line(chosen), ".");
}

struct skipped_case {
  std::string name;
  std::string family;  ///< The case in words, without its size.
  std::size_t bytes = 0;
  std::string reason;
};

/// One contender's times over the sizes.
struct sweep_curve {
  std::string name;  ///< The cases', without the size.
  std::optional<stats::line_fit> fit;
  std::vector<stats::cliff> cliffs;
  bool validated = true;
};

struct run_outcome {
  exit_status status = exit_status::ok;
  bool completed = false;  ///< Every case had its turn, even if some were wrong.
  std::string reason;
  std::vector<skipped_case> skipped;
  std::vector<sweep_curve> curves{};
};

}  // namespace collbench::detail::model
