// Makes the calls of a workload's step in order and back to back, and checks every one.
#pragma once

#include <collbench/detail/measure/prepared_comparison.hpp>
#include <collbench/detail/plan/step.hpp>
#include <collbench/detail/system/interruptions.hpp>
#include <collbench/detail/util/hash.hpp>

namespace collbench::detail::measure {

/// A call can be checked only if it has buffers of its own, and a whole step's would not fit. So the step is
/// cut into parts whose buffers do, and the clock stands still between them while they are checked. Every
/// function is collective over the world.
class step_runner {
 public:
  /// `ranks_of` has the participants of each distinct call. All ranks are among them.
  step_runner(job& on, const plan::comparison& compared, const std::vector<participants*>& ranks_of,
              status_table& statuses)
      : job_(&on),
        compared_(&compared),
        step_(compared.step.get()),
        statuses_(&statuses),
        ranks_of_(ranks_of),
        tables_(ranks_of.size()),
        tables_of_(ranks_of.size()),
        footprints_(ranks_of.size()),
        states_(ranks_of.size() * compared.contenders.size()),
        devices_(compared.contenders.size()) {}

  /// Skips the contenders for whose buffers there is no room.
  void prepare() {
    std::size_t total = 0;
    std::size_t beside_largest = 0;
    for (std::size_t k = 0; k < footprints_.size(); ++k) {
      while (!same_inputs(alone(tables_of_[k]).call, alone(k).call)) ++tables_of_[k];
      for (const std::size_t m : statuses_->live_contenders()) {
        footprints_[k] = std::max(footprints_[k], buffers_for(k, m, 1, 0).bytes());
        beside_largest = std::max(beside_largest, 8 * kind_of(m).slot_window);
      }
      // The ranks must cut the step alike.
      footprints_[k] =
          static_cast<std::size_t>(job_->world().largest(static_cast<double>(footprints_[k])).value);
      room_ = std::max(room_, footprints_[k]);
      total += footprints_[k] * step_->calls[k].times;
    }
    room_ = std::min(total, room_ + beside_largest);
    for (const std::size_t m : statuses_->live_contenders()) {
      for (std::size_t k = 0; k < footprints_.size() && statuses_->live(m); ++k) connect(k, m);
      for (std::size_t k = 0; k < footprints_.size() && statuses_->live(m); ++k) prepare_algorithm(k, m);
    }
  }

  /// The seconds of one step, which are the same on every rank. A rank that is `slow` is interrupted again
  /// and again, so that it is still at work on a call while the others begin the next.
  double turn(std::size_t m, bool slow = false) {
    double took = 0;
    for (std::size_t first = 0, end = 0; first < step_->order.size(); first = end) {
      end = lay_out_part(m, first, most_calls_in_part);
      make_calls(m, slow ? lag::interrupted : lag::none);
      took += meet_after_calls(m);
      check_part(m, first, end, validate::handover::usual);
    }
    settle_faults();
    return took;
  }

  /// A call may be complete when it returns only if it follows its like. So each distinct call is made once
  /// after the other call that it follows in the step, and checked the moment it returns.
  void audit_changes(std::size_t m, bool held_back) {
    const std::vector<std::size_t>& order = step_->order;
    std::vector<char> audited(footprints_.size());
    for (std::size_t i = 0; i < order.size(); ++i) {
      const std::size_t before = (i == 0 ? order.size() : i) - 1;
      if (order[i] == order[before] || std::exchange(audited[order[i]], 1) != 0) continue;
      lay_out_part(m, before, 1);
      make_calls(m, lag::none);
      meet_after_calls(m);
      check_part(m, before, before + 1, validate::handover::usual);
      lay_out_part(m, i, 1);
      make_calls(m, held_back ? lag::late : lag::none);
      check_part(m, i, i + 1, validate::handover::at_once);
      meet_after_calls(m);
    }
    settle_faults();
  }

 private:
  static constexpr std::size_t most_calls_in_part = 4096;

  /// How this rank falls behind the others.
  enum class lag : std::uint8_t { none, late, interrupted };

  /// Of one distinct call and one contender.
  struct call_state {
    registry::transport_instance* transport = nullptr;
    allocator_instance* supplier = nullptr;
    allocator_ref own_allocator{};
    registry::prepared_algorithm* runs = nullptr;
  };

  /// The buffers of a part's calls that are alike, with a slot for each.
  struct call_buffers {
    std::size_t call;
    validate::workspace space;
    registry::batch slots{};
  };

  struct queued_call {
    const call_state* state;
    const registry::batch* slots;
    std::size_t slot;
    std::size_t count;
    const group* ranks;
    bool waited_for;
  };

  [[nodiscard]] const plan::comparison& alone(std::size_t k) const { return step_->calls[k].alone; }
  [[nodiscard]] const registry::contender& algorithm(std::size_t k, std::size_t m) const {
    return *step_->calls[k].algorithm_of(m).runs;
  }
  [[nodiscard]] const memory_traits& kind_of(std::size_t m) const {
    return *compared_->contenders[m].runs->transport.memory;
  }
  [[nodiscard]] memory_space& memory_of(std::size_t m) const { return job_->memory(&kind_of(m)); }
  call_state& state(std::size_t k, std::size_t m) { return states_[k * devices_.size() + m]; }

  static bool same_inputs(const shape& a, const shape& b) {
    return a.type == b.type && a.op == b.op && a.ranks == b.ranks;
  }

  validate::workspace buffers_for(std::size_t k, std::size_t m, std::size_t calls, std::size_t start) {
    const shape& call = alone(k).call;
    const int rank = ranks_of_[k]->group->rank();
    const registry::contender& c = algorithm(k, m);
    return {*alone(k).collective,
            {.call = call,
             .rank = rank,
             .calls = calls,
             .together = calls,
             .salt = static_cast<std::uint32_t>(mix(job_->method().seed, ++workspaces_made_)),
             .start = start,
             .symmetric = true},
            {{c.scratch_count(call), c.answers_in_input(call, rank)}},
            kind_of(m),
            tables_[tables_of_[k]]};
  }

  /// The call has been measured alone, which has opened its transports and allocators.
  void connect(std::size_t k, std::size_t m) {
    job_->guard().enter(system::phase::buffers, m);
    const std::size_t among_alone = step_->calls[k].made_by[m];
    const comparison_buffers usual(*job_, *ranks_of_[k], alone(k));
    call_state& s = state(k, m);
    s.transport = job_->transport_for(*ranks_of_[k], alone(k), among_alone).get();
    s.supplier = usual.supplier_of(among_alone);
    if (const allocator_instance* own = usual.own_allocator(among_alone)) s.own_allocator = own->object();
    const bool fits = s.supplier != nullptr
                          ? s.supplier->reserve(room_).empty()
                          : room_ <= memory_of(m).capacity() && memory_of(m).reserve(room_) != nullptr;
    statuses_->retire(m, model::case_status::skipped,
                      job_->world().first_complaint(fits ? "" : "the step's buffers do not fit in memory"));
  }

  /// As in an application, one state serves all sizes of a call, if the algorithm allows that.
  void prepare_algorithm(std::size_t k, std::size_t m) {
    const registry::contender& c = algorithm(k, m);
    const bool shares = c.traits().serves_smaller_counts && !alone(k).collective->uneven;
    std::size_t largest = k;
    for (std::size_t other = 0; shares && other < footprints_.size(); ++other) {
      const shape& ours = alone(largest).call;
      const shape& theirs = alone(other).call;
      if (theirs.count > ours.count && tables_of_[other] == tables_of_[k] &&
          ranks_of_[other] == ranks_of_[k] && alone(other).collective == alone(k).collective &&
          theirs.root == ours.root && theirs.place == ours.place && algorithm(other, m).label == c.label &&
          algorithm(other, m).type == c.type)
        largest = other;
    }
    call_state& s = state(largest, m);
    if (s.runs == nullptr) {
      job_->guard().enter(system::phase::prepare, m);
      s.transport->use_allocator(s.own_allocator);
      s.runs = prepared_
                   .emplace_back(
                       algorithm(largest, m)
                           .prepare(*s.transport, *ranks_of_[k]->group, alone(largest).call, s.own_allocator))
                   .get();
    }
    state(k, m).runs = s.runs;
  }

  /// Calls on different communicators would not keep their order. Where one contender must wait, all do.
  bool changes_transport(std::size_t from, std::size_t to) {
    for (std::size_t m = 0; m < devices_.size(); ++m) {
      if (state(from, m).transport != state(to, m).transport) return true;
    }
    return false;
  }

  /// Fills the buffers of the calls from `first` on, for as many as there is room. Returns where they end.
  std::size_t lay_out_part(std::size_t m, std::size_t first, std::size_t most_calls) {
    const std::vector<std::size_t>& order = step_->order;
    std::vector<std::size_t> times(footprints_.size());
    std::size_t end = first;
    for (std::size_t used = 0; end < std::min(order.size(), first + most_calls); ++end) {
      used += footprints_[order[end]];
      if (used > room_) break;
      ++times[order[end]];
    }
    buffers_.clear();
    std::vector<std::size_t> buffers_of(times.size());
    for (std::size_t k = 0, start = 0; k < times.size(); start += times[k] * footprints_[k], ++k) {
      if (times[k] == 0) continue;
      job_->guard().enter(system::phase::buffers, m);
      const call_state& s = state(k, m);
      buffers_of[k] = buffers_.size();
      call_buffers& b = buffers_.emplace_back(call_buffers{k, buffers_for(k, m, times[k], start)});
      b.space.place_in(memory_of(m),
                       s.supplier != nullptr ? s.supplier->arena() : memory_of(m).reserve(room_));
      b.slots = b.space.begin(0);
      s.runs->bind(b.slots);
    }
    queue_.clear();
    std::vector<std::size_t> slots_taken(times.size());
    for (std::size_t i = first; i < end; ++i) {
      const std::size_t k = order[i];
      queue_.push_back({&state(k, m), &buffers_[buffers_of[k]].slots, slots_taken[k]++, alone(k).call.count,
                        ranks_of_[k]->group.get(), i + 1 == end || changes_transport(k, order[i + 1])});
    }
    return end;
  }

  void make_calls(std::size_t m, lag behind) {
    system::watchdog& guard = job_->guard();
    const system::communicator& world = job_->world();
    devices_[m].before_calls(memory_of(m));
    guard.enter(system::phase::arrive, m);
    world.barrier();
    for (const call_buffers& b : buffers_) state(b.call, m).transport->drop_leftovers();
    world.barrier();
    std::optional<system::interruptions> pauses;
    if (behind == lag::interrupted) pauses.emplace();
    if (behind == lag::late) wait_until(clock::now() + std::chrono::microseconds(300), true);
    const clock::time_point start = clock::now();
    for (const queued_call& call : queue_) {
      guard.enter(system::phase::call, m);
      call.state->runs->queue(*call.slots, call.slot, call.count);
      if (!call.waited_for) continue;
      call.state->runs->wait();
      // Its last messages would be stuck while this rank is busy with another communicator.
      if (&call != &queue_.back() && call.state->transport->polls_while_meeting())
        call.state->transport->meet(*call.ranks);
    }
    took_ = seconds_since(start);
    pauses.reset();
    devices_[m].after_calls(memory_of(m));
    for (const call_buffers& b : buffers_) {
      const int code = std::exchange(state(b.call, m).runs->recorder.returned_error, 0);
      if (code == 0) continue;
      statuses_->record_error(m, code);
      guard.note_error(code);
    }
  }

  /// Returns the slowest rank's seconds for the calls.
  double meet_after_calls(std::size_t m) {
    job_->guard().enter(system::phase::leave, m);
    queue_.back().state->transport->meet(job_->world());
    return job_->world().largest(took_).value;
  }

  void check_part(std::size_t m, std::size_t first, std::size_t end, validate::handover how) {
    std::string fault;
    for (call_buffers& b : buffers_) {
      if (job_->method().checks == 0 || !fault.empty()) break;
      job_->guard().enter(system::phase::buffers, m);
      b.space.resume();
      if (const auto wrong = b.space.finish(0, how))
        fault = concat(
            validate::describe(*wrong, alone(b.call).call), "; the call was ",
            step_->calls[b.call].description(),
            end == first + 1 ? concat(", call ", end) : concat(", among calls ", first + 1, " to ", end),
            " of the step, and is right alone",
            how == validate::handover::usual ? "" : "; it was checked the moment it returned");
    }
    statuses_->record_fault(m, devices_[m].fault(memory_of(m), !fault.empty()));
    statuses_->record_fault(m, fault);
  }

  void settle_faults() {
    job_->guard().enter(system::phase::collect);
    statuses_->settle([this](std::size_t wrong) { clear_up_after(wrong); });
  }

  void clear_up_after(std::size_t m) {
    for (std::size_t k = 0; k < footprints_.size(); ++k) {
      job_->guard().enter(system::phase::buffers, m);
      wait_out_transfers(*state(k, m).transport, job_->world(), alone(k).bytes());
    }
  }

  job* job_;
  const plan::comparison* compared_;
  const plan::workload_step* step_;
  status_table* statuses_;
  std::vector<participants*> ranks_of_;  ///< By distinct call, like the next three.
  std::vector<validate::pattern_tables> tables_;
  std::vector<std::size_t> tables_of_;  ///< The first call that has the same inputs.
  std::vector<std::size_t> footprints_;
  std::vector<call_state> states_;
  std::vector<device_watch> devices_;  ///< By contender.
  std::vector<std::unique_ptr<registry::prepared_algorithm>> prepared_;
  std::size_t room_ = 0;  ///< For the buffers of a part.
  std::uint64_t workspaces_made_ = 0;
  std::vector<call_buffers> buffers_;  ///< Of the current part, like the next two.
  std::vector<queued_call> queue_;
  double took_ = 0;
};

}  // namespace collbench::detail::measure
