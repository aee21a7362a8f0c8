// One comparison, prepared on one rank: its contenders can take turns, and each turn is checked.
#pragma once

#include <collbench/detail/measure/comparison_buffers.hpp>
#include <collbench/detail/measure/device_watch.hpp>
#include <collbench/detail/measure/driver.hpp>
#include <collbench/detail/measure/status_table.hpp>
#include <collbench/detail/measure/timestamps.hpp>

namespace collbench::detail::measure {

/// How a turn departs from a sample's.
struct turn_style {
  std::optional<registry::call_loop> loop{};
  validate::handover buffers = validate::handover::usual;
  std::string_view remark{};  ///< Follows the words for a wrong element.
  bool makes_calls = true;    ///< If not, it leaves nothing to check.
};

template <class F>
concept timed_part = std::is_invocable_r_v<registry::stamps, F, registry::prepared_algorithm&,
                                           const registry::batch&, const registry::call_loop&>;

/// A wrong contender may have left transfers under way, which would land among the next one's data.
inline void wait_out_transfers(registry::transport_instance& transport, const system::communicator& everyone,
                               std::size_t bytes) {
  const double long_enough = simulated ? 0 : 1e-3 + static_cast<double>(bytes) / 1e9;
  const clock::time_point start = clock::now();
  while (everyone.largest(seconds_since(start)).value < long_enough) transport.meet(everyone);
}

/// Every function but the accessors is collective over the participants.
class prepared_comparison {
 public:
  prepared_comparison(job& on, participants& ranks, const plan::comparison& compared,
                      std::vector<contender_status>& statuses)
      : job_(&on),
        participants_(&ranks),
        compared_(&compared),
        statuses_(statuses, *ranks.everyone, on.world().rank()),
        loop_(loop_for(compared, *ranks.everyone)),
        buffers_(on, ranks, compared),
        states_(compared.contenders.size()) {
    for (std::size_t m = 0; m < states_.size(); ++m) {
      if (live(m)) open_allocator(m);
      if (!live(m)) continue;
      const registry::contender& c = *compared.contenders[m].runs;
      states_[m].instance = on.transport_for(ranks, compared, m);

      on.guard().enter(system::phase::connect, m);
      states_[m].instance->use_allocator(allocator_of(m));
      const case_request request =
          c.request_for(compared.collective->name, compared.call, compared.bytes() / compared.call.width(),
                        compared.calling.registered);
      statuses_.retire(m, model::case_status::skipped,
                       ranks.everyone->first_complaint(c.declines(*states_[m].instance, request)));
    }
  }
  prepared_comparison(const prepared_comparison&) = delete;
  prepared_comparison& operator=(const prepared_comparison&) = delete;
  ~prepared_comparison() {
    job_->guard().enter(system::phase::prepare);
    states_.clear();
    buffers_.release();
  }

  [[nodiscard]] const plan::comparison& compared() const { return *compared_; }
  [[nodiscard]] const participants& ranks() const { return *participants_; }

  [[nodiscard]] bool live(std::size_t m) const { return statuses_.live(m); }
  [[nodiscard]] std::vector<std::size_t> live_contenders() const { return statuses_.live_contenders(); }
  [[nodiscard]] status_table& statuses() { return statuses_; }
  [[nodiscard]] const comparison_buffers& buffers() const { return buffers_; }
  [[nodiscard]] comparison_buffers& buffers() { return buffers_; }
  [[nodiscard]] driver& driver_of(std::size_t m) { return *states_[m].runs; }
  [[nodiscard]] registry::transport_instance& transport_of(std::size_t m) { return *states_[m].instance; }

  /// The allocator that contender `m` names, if any.
  [[nodiscard]] allocator_ref allocator_of(std::size_t m) const {
    const allocator_instance* own = buffers_.own_allocator(m);
    return own == nullptr ? allocator_ref{} : own->object();
  }

  /// Sets up buffers for samples of at most `request.calls` calls, and returns how many they will make.
  /// If there is no room, all contenders are skipped.
  std::size_t allocate_buffers(const validate::workspace_request& request) {
    job_->guard().enter(system::phase::buffers);
    for (contender_state& s : states_) {
      if (s.runs) s.runs->forget();
    }
    const comparison_buffers::allocation made = buffers_.allocate(request, live_contenders());
    for (std::size_t m = 0; m < states_.size(); ++m) {
      statuses_.retire(m, model::case_status::skipped, made.shortage);
      if (!live(m)) continue;
      job_->guard().enter(system::phase::prepare, m);
      prepare(m);
    }
    validate_ = request.validate;
    return made.calls;
  }

  void renew_inputs() {
    job_->guard().enter(system::phase::buffers);
    buffers_.renew_inputs();
  }

  [[nodiscard]] memory_space& memory_of(std::size_t m) const {
    return job_->memory(compared_->contenders[m].runs->transport.memory);
  }

  /// One sample of one contender: this rank's seconds for all its calls. `delay` makes this rank late.
  double turn(std::size_t m, const turn_style& style = {}, clock::duration delay = {}) {
    return turn_of(m, style,
                   [&](registry::prepared_algorithm& runs, const registry::batch& calls,
                       const registry::call_loop& loop) {
                     if (delay != clock::duration{}) wait_until(clock::now() + delay, true);
                     return runs.sample(calls, loop);
                   });
  }

  /// The same from an instant that all ranks agree on, after which this one waits for `delay`.
  timestamps turn_by_the_clock(std::size_t m, clock::duration delay, bool shares_cpu) {
    if (!participants_->start)
      participants_->start = std::make_unique<start_synchroniser>(*participants_->everyone);
    clock::time_point agreed;
    const registry::stamps took = take_turn(
        m, {},
        [&](registry::prepared_algorithm& runs, const registry::batch& calls,
            const registry::call_loop& loop) {
          wait_until(agreed + delay, shares_cpu);
          const registry::stamps call = runs.sample(calls, loop);
          // What follows would get in the way of the ranks that are still in a very short call.
          wait_until(agreed + std::chrono::microseconds(2), shares_cpu);
          return call;
        },
        &agreed);
    return {seconds(took.start - agreed), seconds(took.end - agreed)};
  }

  /// A turn in which `timed` is in charge.
  template <timed_part Timed>
  double turn_of(std::size_t m, const turn_style& style, Timed timed) {
    const registry::stamps took = take_turn(m, style, timed, nullptr);
    return seconds(took.end - took.start);
  }

  /// An untimed turn, in which the contender's library tells what it chose. The ranks' answers are joined on
  /// rank 0.
  std::vector<std::string> ask_choices(std::size_t m) {
    contender_state& s = states_[m];
    // A graph would remember whether the library was being asked when it was captured.
    s.runs->forget();
    const std::vector<std::string> mine = s.instance->choices_during([&] { turn(m); });
    s.runs->forget();
    std::vector<std::string> all;
    for (const std::string& theirs : participants_->everyone->gather_text(join(mine, "\n"))) {
      for (const std::string& choice : split(theirs, '\n')) add_once(all, choice);
    }
    std::erase(all, "");
    return all;
  }

  /// After calls of `runs`, and before the phase `leave`.
  void take_returned_error(std::size_t m, registry::prepared_algorithm& runs) {
    const int code = std::exchange(runs.recorder.returned_error, 0);
    if (code == 0) return;
    statuses_.record_error(m, code);
    job_->guard().note_error(code);
  }

  /// Retires the contenders that any rank has found wrong.
  void settle_faults() {
    job_->guard().enter(system::phase::collect);
    statuses_.settle([this](std::size_t m) {
      if (!live_contenders().empty()) clear_up_after(m);
    });
  }

  /// After the last turn: retires the lossy contenders whose errors, all together, are beyond their
  /// tolerance.
  void settle_errors() {
    if (!compared_->inputs) return;
    for (const std::size_t m : live_contenders())
      statuses_.record_fault(m, buffers_.errors_of(m)->final_fault());
    settle_faults();
  }

  /// Of a barrier's calls. Ranks on one host share a clock, so this needs no tolerance.
  void check_nobody_left_early(std::size_t m, std::span<const registry::stamps> calls) {
    std::vector<system::ranked_value> arrivals;
    arrivals.reserve(calls.size());
    for (const registry::stamps& call : calls) arrivals.push_back({seconds(call.start.time_since_epoch())});
    participants_->group_on_host->keep_largest(arrivals);
    for (std::size_t i = 0; i < calls.size(); ++i) {
      if (seconds(calls[i].end.time_since_epoch()) < arrivals[i].value) statuses_.record_fault(m, left_early);
    }
  }

  static constexpr const char* left_early = "left before the last rank had arrived";

 private:
  struct contender_state {
    registry::transport_ptr instance;
    std::unique_ptr<driver> runs;
    device_watch device;
  };

  /// A turn that starts at an `agreed` instant avoids MPI_Barrier, whose messages would change where in the
  /// library's buffers the call's messages land.
  template <timed_part Timed>
  registry::stamps take_turn(std::size_t m, const turn_style& style, Timed timed, clock::time_point* agreed) {
    const system::communicator& everyone = *participants_->everyone;
    const auto gather = [&] {
      agreed != nullptr ? static_cast<void>(everyone.largest(0)) : everyone.barrier();
    };
    contender_state& s = states_[m];
    system::watchdog& guard = job_->guard();
    const registry::batch calls = buffers_.begin(m);
    guard.enter(system::phase::prepare, m);
    const registry::call_loop& loop = style.loop ? *style.loop : loop_;
    registry::prepared_algorithm& runs = s.runs->ready_for(calls, loop);
    memory_space& memory = memory_of(m);
    s.device.before_calls(memory);
    guard.enter(system::phase::arrive, m);
    // Ranks reach a first barrier far apart and leave it far apart, so a second one lines them up.
    gather();
    s.instance->drop_leftovers();
    agreed != nullptr ? static_cast<void>(*agreed = participants_->start->agree()) : everyone.barrier();
    guard.enter(system::phase::call, m);
    const registry::stamps took = timed(runs, calls, loop);
    s.device.after_calls(memory);
    take_returned_error(m, runs);
    const bool at_once = style.buffers == validate::handover::at_once;
    if (at_once) check_buffers(m, style);
    guard.enter(system::phase::leave, m);
    // No rank of a sample starts on its buffers while another is still being timed.
    s.instance->polls_while_meeting() ? s.instance->meet(everyone) : gather();
    if (!style.makes_calls) return took;
    if (validate_ && !compared_->collective->carries_data) check_nobody_left_early(m, {&took, 1});
    guard.enter(system::phase::buffers, m);
    if (!at_once) check_buffers(m, style);
    return took;
  }

  void check_buffers(std::size_t m, const turn_style& style) {
    const contender_state& s = states_[m];
    const std::optional<validate::wrong_element> wrong = buffers_.finish(m, style.buffers);
    const std::string beyond_bound = buffers_.judge_errors(m);
    statuses_.record_fault(m, s.device.fault(memory_of(m), wrong || !beyond_bound.empty()));
    if (wrong) statuses_.record_fault(m, concat(validate::describe(*wrong, compared_->call), style.remark));
    if (!beyond_bound.empty()) statuses_.record_fault(m, concat(beyond_bound, style.remark));
  }

  void clear_up_after(std::size_t m) {
    job_->guard().enter(system::phase::buffers, m);
    wait_out_transfers(*states_[m].instance, *participants_->everyone, compared_->bytes());
    buffers_.restore(m);
  }

  void open_allocator(std::size_t m) {
    const registry::allocator_spec* spec =
        compared_->contenders[m].runs->allocator(compared_->calling.registered);
    if (spec == nullptr || participants_->allocator_for(spec) != nullptr) return;
    job_->guard().enter(system::phase::connect, m);
    const group& ranks = *participants_->group;
    statuses_.retire(m, model::case_status::skipped,
                     participants_->everyone->first_complaint(spec->refuses(ranks)));
    if (live(m)) participants_->allocators.push_back(std::make_unique<allocator_instance>(*spec, ranks));
  }

  void prepare(std::size_t m) {
    contender_state& s = states_[m];
    buffers_.register_with(*s.instance, m);
    if (s.runs) return;
    // What is there by now is not this contender's.
    memory_of(m).take_error();
    s.runs = std::make_unique<driver>(compared_->contenders[m].runs->prepare(
        *s.instance, *participants_->group, compared_->call, allocator_of(m)));
    statuses_.record_fault(m, device_watch::failed_call(memory_of(m)));
  }

  job* job_;
  participants* participants_;
  const plan::comparison* compared_;
  status_table statuses_;
  registry::call_loop loop_;
  comparison_buffers buffers_;  ///< Its registrations must outlive the contenders' graphs.
  std::vector<contender_state> states_;
  bool validate_ = true;
};

}  // namespace collbench::detail::measure
