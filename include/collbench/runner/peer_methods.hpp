// --method: what another suite times, wherever the user has not chosen otherwise.
#pragma once

#include <collbench/core/values.hpp>
#include <collbench/runner/options.hpp>

namespace collbench::detail {

struct peer_method {
  timing mode;
  buffer_use buffers;
  over_ranks summary;
  std::size_t shift = 0;  ///< IMB takes its buffers from malloc, 16 bytes into a page.

  static peer_method called(std::string_view name) {
    return std::array<peer_method, 3>{
        {{timing::pipelined, buffer_use::rotating, over_ranks::mean},
         {timing::latency, buffer_use::reused, over_ranks::mean},
         {timing::latency, buffer_use::reused, over_ranks::slowest_on_average,
          4}}}[index_of_name("method", name, std::array<std::string_view, 3>{"nccl-tests", "osu", "imb"})];
  }

  void fill_in(options& o) const {
    if (o.modes.empty()) o.modes = {mode};
    if (o.buffers.empty()) o.buffers = {buffers};
    if (!o.summary) o.summary = summary;
    if (!o.shift) o.shift = shift;
    if (!o.starts_at_barrier && o.arrivals.empty() && contains(o.modes, timing::latency))
      o.starts_at_barrier = true;
  }
};

}  // namespace collbench::detail
