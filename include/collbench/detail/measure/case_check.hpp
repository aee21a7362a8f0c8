// Checks one contender on one case, under each condition that tends to break an algorithm. Nothing is timed.
#pragma once

#include <collbench/detail/measure/audit.hpp>
#include <collbench/detail/measure/changing_counts.hpp>
#include <collbench/detail/measure/many_calls.hpp>
#include <collbench/detail/measure/value_checks.hpp>
#include <collbench/detail/util/hash.hpp>

namespace collbench::detail::measure {

struct check_outcome {
  model::case_status ended = model::case_status::measured;
  std::string reason;
  std::string condition;  ///< Under which it was wrong, as ", one rank late"; empty for a plain call.
  bool returned_error = false;
};

/// The ways to call the one contender of `attempt`. Each stops at the first fault, which the contender's
/// status then holds, and returns the condition in words. All are collective over the participants.
class case_conditions {
 public:
  case_conditions(prepared_comparison& attempt, std::uint64_t job_seed)
      : attempt_(&attempt),
        compared_(&attempt.compared()),
        audit_(attempt, 0),
        seed_(mix(mix(job_seed, compared_->call.count), static_cast<std::uint64_t>(compared_->call.root))) {}

  std::string one_call() {
    allocate(1);
    if (attempt_->live(0)) audit_.without_graph();
    if (!passes([&] { attempt_->turn(0); })) return "";
    return respects_ownership() ? "" : ", ranks held back";
  }

  std::string every_way() {
    attempt_->allocate_buffers(audit::for_repetitions(request(1, 0), *compared_));
    const auto alone = [&] {
      audit_.repetition(0);
      audit_.repetition(1);
    };
    if (attempt_->live(0)) audit_.without_graph();
    if (!passes(alone)) return "";
    // The cases differ in their seeds, and between them try every pattern.
    const bool carries_data = compared_->collective->carries_data;
    for (std::size_t i = 0; i < (carries_data ? 2 : audit_.patterns()); ++i) {
      if (!passes([&] { audit_.completion(2 * seed_ + i); })) return ", ranks held back";
    }
    if (!respects_ownership()) return ", ranks held back";
    allocate(3);
    // Without data, only the order of arrivals can show a fault, so each rank is late once.
    for (int i = 0; i < (carries_data ? 1 : compared_->call.ranks); ++i) {
      if (!passes([&] { turn_with_late_rank(i); })) return ", calls back to back, one rank late";
    }
    const std::size_t least_step =
        compared_->contenders[0].runs->traits().alignment / compared_->call.width();
    allocate(2, std::max<std::size_t>(least_step, 1));
    return passes([&] { attempt_->turn(0); }) ? "" : ", unaligned buffers";
  }

  /// One call in a graph. Each replay has other inputs, and a direct call comes in between, as in a server.
  std::string in_a_graph() {
    allocate(1);
    if (!passes([&] { audit_.without_graph(); })) return "";
    for (int replay = 0; replay < 6; ++replay) {
      if (!passes([&] { turn_with_late_rank(replay); })) return ", replays of a graph with changed inputs";
      if (replay == 3 && !passes([&] { attempt_->turn(0, {.loop = registry::call_loop{}}); }))
        return ", a direct call between replays of a graph";
    }
    return "";
  }

 private:
  [[nodiscard]] validate::workspace_request request(std::size_t calls, std::size_t shift) const {
    return {.calls = calls,
            .shift = compared_->calling.shift + shift,
            .salt = static_cast<std::uint32_t>(seed_ + 1000 * calls)};
  }

  void allocate(std::size_t calls, std::size_t shift = 0) {
    attempt_->allocate_buffers(request(calls, shift));
  }

  bool passes(const registry::action& turns) {
    if (attempt_->live(0)) turns();
    attempt_->settle_faults();
    return attempt_->live(0);
  }

  bool respects_ownership() {
    return !audit_.reaches_peers() || passes([&] {
      audit_.ownership(2 * seed_);
      audit_.ownership(2 * seed_ + 1);
    });
  }

  void turn_with_late_rank(int number) {
    const std::uint64_t late =
        (seed_ + static_cast<std::uint64_t>(number)) % static_cast<std::uint64_t>(compared_->call.ranks);
    const bool waits = compared_->call.ranks != 1 && std::cmp_equal(attempt_->ranks().group->rank(), late);
    attempt_->turn(0, {}, std::chrono::microseconds(waits ? 200 : 0));
  }

  prepared_comparison* attempt_;
  const plan::comparison* compared_;
  audit audit_;
  std::uint64_t seed_;
};

/// What the checks of one series learn about a contender's arithmetic.
struct value_record {
  model::value_properties* properties;
  bit_comparison bits{};
};

inline std::string try_values(prepared_comparison& attempt, value_record& record, bool special) {
  if (special) try_special_values(attempt, *record.properties);
  attempt.settle_faults();
  if (!attempt.live(0)) return ", special values";
  record.bits.add(attempt, *record.properties);
  attempt.settle_faults();
  return "";
}

inline std::string condition_failed(job& on, participants& ranks, prepared_comparison& attempt,
                                    const plan::planned_check& planned, value_record& values) {
  case_conditions conditions(attempt, on.method().seed);
  switch (planned.kind) {
    case plan::check_kind::every_way:
      return conditions.every_way();
    case plan::check_kind::values:
    case plan::check_kind::same_bits:
      return try_values(attempt, values, planned.kind == plan::check_kind::values);
    case plan::check_kind::graph:
      return conditions.in_a_graph();
    case plan::check_kind::many_calls:
      return make_many_calls(on, attempt);
    case plan::check_kind::changing_counts:
      changing_counts(on, ranks, attempt).run(planned.counts);
      return ", calls of changing size, one rank slow";
    default:
      return conditions.one_call();
  }
}

/// Collective over the participants. `compared` has one contender, and `name` is for the report of a hang or
/// crash.
inline check_outcome check_case(job& on, participants& ranks, const plan::comparison& compared,
                                const plan::planned_check& planned, value_record& values, std::string name) {
  on.guard().begin_case({std::move(name)}, on.method().hang_after(compared.bytes()));
  std::vector<contender_status> statuses(1);
  // It is made here, so that an error does not run its destructor, which is collective.
  const auto attempt = on.guard().or_end_job(
      [&] { return std::make_unique<prepared_comparison>(on, ranks, compared, statuses); });
  std::string condition =
      on.guard().or_end_job([&] { return condition_failed(on, ranks, *attempt, planned, values); });
  return {statuses[0].ended, statuses[0].reason, std::move(condition), statuses[0].returned_error};
}

}  // namespace collbench::detail::measure
