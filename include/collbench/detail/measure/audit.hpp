// Untimed turns that show what the check after a sample cannot: that a call is complete when it returns,
// and that calls on the same buffers each do their work.
#pragma once

#include <bit>
#include <collbench/detail/measure/prepared_comparison.hpp>
#include <collbench/detail/system/interruptions.hpp>
#include <optional>

namespace collbench::detail::measure {

/// Of one contender, on buffers for single calls. Every function is collective over the participants.
class audit {
 public:
  audit(prepared_comparison& on, std::size_t m) : prepared_(&on), contender_(m) {}

  /// Each pattern holds back the ranks that have one bit of their number set, or clear. For any two ranks,
  /// one of the patterns holds the first and not the second.
  [[nodiscard]] std::size_t patterns() const {
    return 2 * std::max<std::size_t>(
                   std::bit_width(static_cast<unsigned>(prepared_->compared().call.ranks - 1)), 1);
  }

  /// Work on another stream runs while a graph is recorded, and never again, so it shows only without one.
  /// A contender that then cannot be recorded is wrong too.
  void without_graph() {
    if (prepared_->compared().calling.replays == 0) return;
    for (int turn = 0; turn < 3; ++turn)
      prepared_->turn(contender_, {.loop = registry::call_loop{.together = single().together}});
    prepared_->settle_faults();
    if (prepared_->live(contender_)) try_capture();
  }

  /// One call with some ranks held back. Each rank checks its output and overwrites its input before it
  /// does anything else. Returns this rank's seconds, less those in which others were held.
  double completion(std::size_t pattern) {
    if (!prepared_->compared().collective->carries_data) return barriers(pattern);
    const double took = prepared_->turn(
        contender_,
        {.loop = single(),
         .buffers = validate::handover::at_once,
         .remark = "; the buffers were checked and overwritten the moment the call returned, so it may not "
                   "be waiting for all its sends and receives"},
        holds(pattern) ? hold() : clock::duration{});
    return holds(pattern) ? took : std::max(took - seconds(hold()), 0.0);
  }

  /// Whether it may reach into its peers' buffers without their help.
  [[nodiscard]] bool reaches_peers() const {
    const plan::comparison& compared = prepared_->compared();
    const registry::contender& c = *compared.contenders[contender_].runs;
    const bool in_window = compared.calling.registered == buffer_registration::window && !c.is_native;
    return compared.collective->carries_data && compared.call.ranks > 1 &&
           (c.allocator(buffer_registration::none) != nullptr || in_window);
  }

  /// Two calls in which the ranks that are held back get their inputs only as they enter. The first shows an
  /// access that comes too early. The second is for one that comes too late: on the host, the other ranks are
  /// paused again and again, so that they are still at work when those return and overwrite their inputs.
  void ownership(std::size_t pattern) {
    const bool late = holds(pattern);
    const registry::transport_spec& spec = prepared_->compared().contenders[contender_].runs->transport;
    const bool on_stream = spec.memory->on_gpu() && spec.captures;
    for (const bool second : {false, true}) {
      if (late) prepared_->buffers().withhold_inputs(contender_);
      const auto call = [&](registry::prepared_algorithm& runs, const registry::batch& one,
                            const registry::call_loop& loop) {
        std::optional<system::interruptions> pauses;
        if (second && !late && !spec.memory->on_gpu()) pauses.emplace();
        if (late) {
          sleep_for(6 * hold());
          prepared_->buffers().supply_inputs(contender_);
        }
        return second && on_stream ? call_and_overwrite(runs, one) : runs.sample(one, loop);
      };
      prepared_->turn_of(
          contender_,
          {.loop = single(),
           .buffers = validate::handover::at_once,
           .remark = "; each rank's buffers were valid only during its own call, so it may be using "
                     "a peer's before the peer has entered the call, or after it has returned"},
          call);
    }
  }

  /// The call of that `number`, from 0, in a series on the same buffers and inputs.
  void repetition(std::size_t number) {
    prepared_->turn(
        contender_,
        {.loop = single(),
         .buffers = number % 2 == 0 ? validate::handover::mostly_right : validate::handover::usual,
         .remark = number == 0 ? "" : "; the call had the buffers and inputs of the one before"});
  }

  static validate::workspace_request for_repetitions(validate::workspace_request request,
                                                     const plan::comparison& compared) {
    request.buffers = validate::buffer_use::reused;
    request.calls = 1;
    request.repeats = !compared.collective->uses_input_up(compared.call);
    return request;
  }

 private:
  /// By the time that the host learns of a kernel's end, its peers have ended too. So the stream overwrites
  /// the input, as an application's next kernel would.
  registry::stamps call_and_overwrite(registry::prepared_algorithm& runs, const registry::batch& one) {
    registry::transport_instance& transport = prepared_->transport_of(contender_);
    const shape& call = prepared_->compared().call;
    const bool apart = !call.in_place() && one.in != one.out && one.in_count != 0;
    for (std::size_t slot = 0; slot < one.slots; ++slot) {
      runs.queue(one, slot, call.count);
      if (apart) transport.queue_overwrite({one.in + slot * one.stride, one.in_count * call.width()});
    }
    runs.wait();
    prepared_->ranks().group->barrier();
    if (apart) prepared_->buffers().restore_inputs(contender_);
    return {};
  }

  /// The graph is never replayed, since other ranks may have none.
  void try_capture() {
    const auto capture = [&](registry::prepared_algorithm& runs, const registry::batch& calls,
                             const registry::call_loop& loop) {
      try {
        runs.capture(calls, loop);
      } catch (const std::exception& e) {
        prepared_->memory_of(contender_).take_error();
        prepared_->statuses().record_fault(
            contender_, concat("it cannot be captured in a CUDA graph, and does not say so with capturable "
                               "= false or not_capturable(): ",
                               e.what()));
      }
      runs.drop_capture();
      return registry::stamps{};
    };
    prepared_->turn_of(contender_,
                       {.loop = registry::call_loop{.together = single().together}, .makes_calls = false},
                       capture);
    prepared_->settle_faults();
  }

  /// No barrier after the call and no second replay, since either could complete what the call left.
  [[nodiscard]] registry::call_loop single() const {
    const plan::call_options& calling = prepared_->compared().calling;
    return {.together = calling.together, .replays = std::min<std::size_t>(calling.replays, 1)};
  }

  [[nodiscard]] bool holds(std::size_t pattern) const {
    const auto rank = static_cast<std::size_t>(prepared_->ranks().group->rank());
    return (rank >> (pattern % patterns() / 2)) % 2 != pattern % 2;
  }

  /// Longer than the ranks take to leave a barrier.
  [[nodiscard]] clock::duration hold() const {
    return std::chrono::microseconds(prepared_->compared().call.ranks == 1 ? 0
                                     : prepared_->ranks().spans_hosts      ? 300
                                                                           : 50);
  }

  /// Barriers back to back, with other ranks held back before each. A rank that leaves one of them early
  /// is still in time for the end of a whole sample.
  double barriers(std::size_t pattern) {
    std::vector<registry::stamps> calls(std::max<std::size_t>(2 * patterns(), 8));
    clock::time_point before_all;
    prepared_->turn_of(
        contender_, {.loop = single()},
        [&](registry::prepared_algorithm& runs, const registry::batch& one, const registry::call_loop& loop) {
          before_all = clock::now();
          prepared_->ranks().group->barrier();
          for (std::size_t i = 0; i < calls.size(); ++i) {
            if (holds(pattern + i)) wait_until(clock::now() + hold(), true);
            calls[i] = runs.sample(one, loop);
          }
          return registry::stamps{calls.front().start, calls.back().end};
        });
    prepared_->check_nobody_left_early(contender_, calls);
    // This holds across hosts too, whose clocks differ in their rates alone.
    if (seconds(calls.front().end - before_all) < 0.99 * seconds(hold()))
      prepared_->statuses().record_fault(contender_, prepared_comparison::left_early);
    double quickest = std::numeric_limits<double>::max();
    for (const registry::stamps& call : calls) quickest = std::min(quickest, seconds(call.end - call.start));
    return quickest;
  }

  prepared_comparison* prepared_;
  std::size_t contender_;
};

}  // namespace collbench::detail::measure
