// One further call of a contender, in which every rank notes when its phases and steps began and ended.
#pragma once

#include <collbench/detail/measure/prepared_comparison.hpp>

namespace collbench::detail::measure {

/// Of all ranks together.
inline constexpr std::size_t most_spans = 1'000'000;

/// Collective over the participants, on buffers for single calls. The first of them gets all ranks' spans,
/// whose times count from the instant at which the ranks agreed to start.
inline std::vector<timeline_span> record_timeline(job& on, prepared_comparison& prepared, std::size_t m) {
  const system::communicator& everyone = *prepared.ranks().everyone;
  const bool shares_cpus = on.placing_of(prepared.compared().binding).oversubscribed;
  start_synchroniser start(everyone);
  std::vector<timeline_span> mine;
  const auto watched_call = [&](registry::prepared_algorithm& runs, const registry::batch& calls,
                                const registry::call_loop& loop) {
    call_recorder& recorder = runs.recorder;
    recorder.watches_steps = true;
    recorder.room_for_spans =
        std::max<std::size_t>(most_spans / static_cast<std::size_t>(everyone.size()), 1);
    const clock::time_point zero = start.agree();
    wait_until(zero, shares_cpus);
    const std::size_t whole = recorder.open_span(timeline_span::kind::call, "call");
    const registry::stamps took = runs.sample(calls, loop);
    recorder.close_span(whole);
    recorder.watches_steps = false;
    recorder.room_for_spans = 0;
    mine = recorder.spans;
    mine.front().left_out = recorder.spans_left_out;
    for (timeline_span& span : mine) {
      span.rank = on.world().rank();
      span.start -= zero.time_since_epoch();
      span.end -= zero.time_since_epoch();
    }
    return took;
  };
  // The first turns warm the new buffers and the recorder's memory. None replays a graph, which has no steps.
  for (int turn = 0; turn < 3; ++turn)
    prepared.turn_of(m, {.loop = registry::call_loop{.together = prepared.compared().calling.together}},
                     watched_call);
  prepared.settle_faults();
  std::vector<timeline_span> all;
  for (const std::vector<timeline_span>& theirs : everyone.gather<timeline_span>(mine))
    all.insert(all.end(), theirs.begin(), theirs.end());
  return all;
}

}  // namespace collbench::detail::measure
