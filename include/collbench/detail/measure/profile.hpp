// --profile: one call of each contender, inside ranges that a profiler can select.
#pragma once

#include <collbench/detail/measure/prepared_comparison.hpp>

namespace collbench::detail::measure {

/// Collective over the participants. The results say only how each contender ended.
inline std::vector<model::result> profile(prepared_comparison& prepared, std::size_t warm_up_calls) {
  const plan::comparison& compared = prepared.compared();
  // No pass over the buffers follows a call, so that the profiler sees few kernels of ours.
  const turn_style once{
      .loop = registry::call_loop{.together = compared.calling.together,
                                  .replays = std::min<std::size_t>(compared.calling.replays, 1)},
      .makes_calls = false};
  prepared.allocate_buffers({.buffers = validate::buffer_use::fresh, .calls = 1, .validate = false});
  std::vector<model::result> results(compared.contenders.size());
  for (const std::size_t m : prepared.live_contenders()) {
    for (std::size_t left = warm_up_calls; left != 0; --left) prepared.turn(m, once);
    memory_space& memory = prepared.memory_of(m);
    const auto call = [&](registry::prepared_algorithm& runs, const registry::batch& one,
                          const registry::call_loop& loop) {
      // Nsight Compute's filters take a slash for nesting, so there is a range with a plain name too.
      memory.push_range("collbench");
      memory.push_range(compared.contenders[m].name.c_str());
      const registry::stamps took = runs.sample(one, loop);
      memory.pop_range();
      memory.pop_range();
      return took;
    };
    results[m].estimate.time = stats::summarise(std::vector{prepared.turn_of(m, once, call)});
    prepared.statuses().record_fault(m, device_watch::failed_call(memory));
  }
  prepared.settle_faults();
  for (std::size_t m = 0; m < results.size(); ++m) {
    results[m].ended = prepared.statuses().of(m).ended;
    results[m].reason = prepared.statuses().of(m).reason;
  }
  return results;
}

}  // namespace collbench::detail::measure
