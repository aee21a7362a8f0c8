// More small calls on one state than a counter of 16 bits can count.
#pragma once

#include <bit>
#include <collbench/detail/measure/prepared_comparison.hpp>
#include <collbench/detail/plan/check_kind.hpp>

namespace collbench::detail::measure {

/// Whether a counter may wrap in the call of that number, wherever it started.
constexpr bool near_a_power_of_two(std::size_t number) {
  return number > 64 && number + 2 - std::bit_floor(number + 2) <= 4;
}

/// One call on each slot, of which the first has the number `first`. Returns the calls made.
inline std::size_t call_on_each_slot(job& on, prepared_comparison& attempt, std::size_t first) {
  const group& ranks = *attempt.ranks().group;
  const bool carries_data = attempt.compared().collective->carries_data;
  std::vector<registry::stamps> calls;
  const auto make_calls = [&](registry::prepared_algorithm& runs, const registry::batch& buffers,
                              const registry::call_loop& /*loop*/) {
    for (std::size_t slot = 0, number = first; slot < buffers.slots; ++slot, ++number) {
      on.guard().enter(system::phase::call);
      // After a wrap the ranks usually stop waiting for each other, which shows only if one is late.
      if (near_a_power_of_two(number) &&
          std::cmp_equal(number % static_cast<std::size_t>(ranks.size()), ranks.rank())) {
        runs.wait();
        sleep_for(std::chrono::microseconds(300));
      }
      const clock::time_point start = clock::now();
      runs.queue(buffers, slot, attempt.compared().call.count);
      if (!carries_data) runs.wait();
      calls.push_back({start, clock::now()});
    }
    runs.wait();
    return registry::stamps{calls.front().start, clock::now()};
  };
  attempt.turn_of(0, {}, make_calls);
  if (!carries_data) attempt.check_nobody_left_early(0, calls);
  attempt.settle_faults();
  return calls.size();
}

/// Collective over the participants. Returns the condition of a fault in words.
/// Where ranks wait for each other's time slices, it would take many minutes, and is skipped.
inline std::string make_many_calls(job& on, prepared_comparison& attempt) {
  attempt.allocate_buffers({.calls = 256,
                            .shift = attempt.compared().calling.shift,
                            .salt = static_cast<std::uint32_t>(on.method().seed)});
  const double limit = on.method().hang_after(0) / 4;
  const clock::time_point start = clock::now();
  for (std::size_t done = 0; attempt.live(0) && done < plan::calls_in_a_row;) {
    const std::size_t first = done + 1;
    done += call_on_each_slot(on, attempt, first);
    if (!attempt.live(0)) return concat(", among calls ", first, " to ", done, " in a row");
    const double taken = attempt.ranks().everyone->largest(seconds_since(start)).value;
    if (limit > 0 && taken > limit / 20 && taken * plan::calls_in_a_row > limit * static_cast<double>(done)) {
      attempt.statuses().retire(
          0, model::case_status::skipped,
          concat(plan::calls_in_a_row, " calls in a row would take more than a quarter of --timeout"));
    }
  }
  return {};
}

}  // namespace collbench::detail::measure
