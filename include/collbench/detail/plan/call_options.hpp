// The options besides the mode that change how calls are made, and how the ranks' times become one.
#pragma once

#include <array>
#include <collbench/detail/plan/arrival.hpp>
#include <collbench/detail/registry/benchmark_habits.hpp>
#include <collbench/detail/registry/contender.hpp>
#include <string>

namespace collbench::detail::plan {

/// How the ranks' times make a sample's, in the order of -a.
enum class over_ranks : std::uint8_t { first, mean, min, max, slowest_on_average };

inline constexpr std::array<std::string_view, 5> over_ranks_names{"rank0", "mean", "min", "max",
                                                                  "slowest_mean"};
inline constexpr std::array<std::string_view, 3> registration_names{"none", "buffers", "window"};

enum class timed_by : std::uint8_t { host, device };

inline constexpr std::array<std::string_view, 2> clock_names{"host", "device"};

struct call_options {
  std::size_t replays = 0;  ///< Of a CUDA graph; 0 for no graph.
  buffer_registration registered = buffer_registration::none;
  std::size_t together = 1;  ///< Calls in one NCCL group.
  std::size_t shift = 0;     ///< Elements by which the buffers are off their alignment.
  std::size_t polls = 0;     ///< During the computation of overlap mode.
  over_ranks summary = over_ranks::max;
  bool starts_at_barrier = false;  ///< In latency mode, in place of an agreed instant.
  arrival_pattern arrival{};
  timed_by clock = timed_by::host;
  bool cold_cache = false;            ///< The GPU's L2 is emptied before each sample.
  registry::run_settings settings{};  ///< The sweep's own. They are no part of a case's name.

  /// What differs from the default, as it stands in a case's name.
  [[nodiscard]] std::vector<std::string> parts() const {
    std::vector<std::string> named;
    if (replays != 0) named.push_back(concat("graph:", replays));
    if (registered != buffer_registration::none)
      named.push_back(concat("requested:", registration_names[static_cast<std::size_t>(registered)]));
    if (together != 1) named.push_back(concat("grouped:", together));
    if (shift != 0) named.push_back(concat("unaligned:", shift));
    if (polls != 0) named.push_back(concat("polls:", polls));
    if (starts_at_barrier) named.emplace_back("start:barrier");
    if (arrival.skewed()) named.push_back("arrival:" + arrival.name());
    if (summary != over_ranks::max)
      named.push_back(concat("over:", over_ranks_names[static_cast<std::size_t>(summary)]));
    if (clock == timed_by::device) named.emplace_back("clock:device");
    if (cold_cache) named.emplace_back("l2:cold");
    return named;
  }

  /// Why the contender cannot be called this way. It is then skipped, rather than compared on other terms.
  [[nodiscard]] std::string refusal(const registry::contender& e) const {
    if (clock == timed_by::device && !e.transport.has_stream)
      return concat(e.transport.name, " has no GPU stream for the device's clock to time");
    if (replays != 0 && !e.transport.captures)
      return concat(e.transport.name, " cannot be captured in a CUDA graph");
    if (replays != 0 && !e.traits().capturable) return "the algorithm says that it cannot be captured";
    if (together != 1 && !e.transport.groups) return concat(e.transport.name, " cannot group calls");
    if (together != 1 && !e.is_native) return "a group would hold back its messages but not its kernels";
    if (registered != buffer_registration::none && !e.transport.registers)
      return concat(e.transport.name, " cannot register buffers");
    return {};
  }
};

}  // namespace collbench::detail::plan
