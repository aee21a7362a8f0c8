// The names of a result's counters, and how tables show them.
#pragma once

#include <collbench/detail/util/figures.hpp>
#include <map>

namespace collbench::detail::model {

using counter_values = std::map<std::string, double>;

/// What went through `exchange`, which is counted unasked.
inline constexpr const char* messages_sent = "messages_sent";
inline constexpr const char* bytes_sent = "bytes_sent";

/// Before the name of a phase, whose value is in seconds.
inline constexpr std::string_view phase_prefix = "phase:";

/// Tables and figures show what is counted unasked only beside counters that somebody asked for.
inline void add_shown_counters(std::vector<std::string>& shown, const counter_values& counters) {
  if (shown.empty() && counters.size() == counters.count(messages_sent) + counters.count(bytes_sent)) return;
  for (const auto& counter : counters) add_once(shown, counter.first);
}

inline std::string counter_head(const std::string& name) {
  return name.starts_with(phase_prefix) ? name.substr(phase_prefix.size()) + " µs" : name;
}

/// Empty if there is no such counter.
inline std::string counter_cell(const counter_values& counters, const std::string& name) {
  const auto found = counters.find(name);
  if (found == counters.end()) return {};
  const double value = found->second;
  if (name.starts_with(phase_prefix)) return microseconds(value);
  return value >= 1e5 && value < 1e11 ? fmt::format("{:.0f}", value) : fmt::format("{:.6g}", value);
}

}  // namespace collbench::detail::model
