#pragma once

#include <chrono>

namespace collbench::detail {

/// The one clock for all transports. Ranks on a host read the same time from it.
using clock = std::chrono::steady_clock;

inline double seconds(clock::duration duration) { return std::chrono::duration<double>(duration).count(); }
inline double seconds_since(clock::time_point start) { return seconds(clock::now() - start); }

}  // namespace collbench::detail
