// --method: time what another suite times, wherever the user has not chosen otherwise.
#pragma once

#include <collbench/detail/plan/options.hpp>
#include <collbench/detail/util/values.hpp>

namespace collbench::detail::app {

struct peer_method {
  registry::timing mode;
  validate::buffer_use buffers;
  plan::over_ranks summary;
  std::size_t shift = 0;  ///< IMB takes its buffers from malloc, 16 bytes into a page.

  static peer_method called(std::string_view name) {
    return std::array<peer_method, 3>{
        {{registry::timing::pipelined, validate::buffer_use::rotating, plan::over_ranks::mean},
         {registry::timing::latency, validate::buffer_use::reused, plan::over_ranks::mean},
         {registry::timing::latency, validate::buffer_use::reused, plan::over_ranks::slowest_on_average,
          4}}}[index_of_name("method", name, std::array<std::string_view, 3>{"nccl-tests", "osu", "imb"})];
  }

  void fill_in(plan::options& o) const {
    if (o.selection.modes.empty()) o.selection.modes = {mode};
    if (o.selection.buffers.empty()) o.selection.buffers = {buffers};
    if (!plan::was_given(o.arguments, "average")) o.method.calling.summary = summary;
    if (!plan::was_given(o.arguments, "unalign")) o.method.calling.shift = shift;
    if (!plan::was_given(o.arguments, "start") && o.selection.arrivals.empty())
      o.method.calling.starts_at_barrier =
          registry::any_has(o.selection.modes, &registry::timing_traits::common_start);
  }
};

}  // namespace collbench::detail::app
