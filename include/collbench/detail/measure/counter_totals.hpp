// One contender's counters and phases, from each turn's values to the means for a timed call.
#pragma once

#include <cmath>
#include <collbench/algorithm/recorder.hpp>
#include <collbench/detail/model/counters.hpp>
#include <collbench/detail/system/communicator.hpp>

namespace collbench::detail::measure {

/// On one rank.
class counter_totals {
 public:
  /// A replay runs none of the algorithm's host code, but does the work that was counted in the capture.
  void note_capture(const call_recorder& of) {
    captured_ = turn_in(of);
    note_steps(of);
  }

  /// After calls whose steps were watched.
  void note_steps(const call_recorder& of) {
    if (of.calls == 0) return;
    messages_ = static_cast<double>(of.sent.count) / static_cast<double>(of.calls);
    bytes_ = static_cast<double>(of.sent.bytes) / static_cast<double>(of.calls);
  }

  /// It counts only once its round is known to be kept.
  void note_sample(const call_recorder& of, std::size_t round) {
    pending_.push_back(of.calls == 0 ? captured_ : turn_in(of));
    pending_.back().round = round;
  }

  /// After a block. A round with a late start is dropped from the times, and its wait would swamp a phase.
  void keep_samples(const std::vector<bool>& discarded_rounds) {
    for (const turn& sample : pending_) {
      if (discarded_rounds[sample.round]) continue;
      totals_.resize(std::max(totals_.size(), sample.values.size()));
      for (std::size_t i = 0; i < sample.values.size(); ++i) totals_[i] += sample.values[i];
      calls_ += sample.calls;
    }
    pending_.clear();
  }

  [[nodiscard]] model::counter_values means(const call_recorder& of, bool with_phases) const {
    model::counter_values found;
    if (messages_ != 0) {
      found[model::messages_sent] = messages_;
      found[model::bytes_sent] = bytes_;
    }
    for (std::size_t i = 0; i < totals_.size(); ++i) {
      const call_recorder::counter& each = of.counters[i];
      if (each.is_phase && !with_phases) continue;
      found[concat(each.is_phase ? model::phase_prefix : "", each.name)] =
          totals_[i] / static_cast<double>(calls_);
    }
    return found;
  }

 private:
  struct turn {
    std::vector<double> values;  ///< In the order of the recorder's counters, like the totals.
    std::size_t calls = 0;
    std::size_t round = 0;
  };

  static turn turn_in(const call_recorder& of) {
    turn found{{}, of.calls};
    found.values.reserve(of.counters.size());
    for (const call_recorder::counter& each : of.counters) found.values.push_back(each.value);
    return found;
  }

  turn captured_;
  std::vector<turn> pending_;
  std::vector<double> totals_;
  std::size_t calls_ = 0;
  double messages_ = 0;
  double bytes_ = 0;
};

/// Collective. The first rank gets each counter's largest value among the ranks that have it.
inline model::counter_values largest_over_ranks(const system::communicator& ranks,
                                                const model::counter_values& mine) {
  if (ranks.largest(static_cast<double>(mine.size())).value == 0) return {};
  std::string names;
  std::vector<double> values;
  for (const auto& [name, value] : mine) {
    names += name + "\n";
    values.push_back(value);
  }
  const std::vector<std::string> all_names = ranks.gather_text(names);
  const std::vector<std::vector<double>> all_values = ranks.gather<double>(values);
  model::counter_values largest;
  for (std::size_t rank = 0; rank < all_names.size(); ++rank) {
    const std::vector<std::string> theirs = split(all_names[rank], '\n');
    for (std::size_t i = 0; i < all_values[rank].size(); ++i) {
      const double value = all_values[rank][i];
      double& kept = largest.try_emplace(theirs[i], value).first->second;
      if (value > kept || std::isnan(value)) kept = value;
    }
  }
  return largest;
}

}  // namespace collbench::detail::measure
