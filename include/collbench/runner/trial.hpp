// One comparison set, prepared on one rank: its members can take turns, and each turn is checked.
#pragma once

#include <collbench/fixture/workspace.hpp>
#include <collbench/results/result.hpp>
#include <collbench/runner/driver.hpp>
#include <collbench/runner/faults.hpp>
#include <collbench/runner/laps.hpp>
#include <collbench/runner/stage.hpp>

namespace collbench::detail {

/// How a member of a set stands. Every rank of the team holds the same.
struct standing {
  fate ended = fate::measured;
  std::string reason;

  [[nodiscard]] bool live() const { return ended == fate::measured; }
};

/// Every function but the accessors is collective over the team.
class trial {
 public:
  trial(stage& on, team& ranks, const comparison_set& set, std::vector<standing>& standings)
      : stage_(&on), team_(&ranks), set_(&set), standings_(&standings), seats_(set.members.size()) {
    for (std::size_t m = 0; m < seats_.size(); ++m) {
      if (!live(m)) continue;
      const entrant& e = *set.members[m].runs;
      seats_[m].link = on.connection_for(ranks, set, m);

      on.guard.enter(phase::connect, m);
      retire(m, fate::skipped, ranks.everyone->first_complaint(seats_[m].link->unusable()));
      if (live(m) && e.is_native)
        retire(m, fate::skipped, ranks.everyone->first_complaint(e.probe(*seats_[m].link, set.call)));
    }
  }
  trial(const trial&) = delete;
  trial& operator=(const trial&) = delete;
  ~trial() { stage_->guard.enter(phase::prepare); }

  [[nodiscard]] bool live(std::size_t m) const { return (*standings_)[m].live(); }
  [[nodiscard]] std::vector<std::size_t> live_members() const {
    std::vector<std::size_t> members;
    for (std::size_t m = 0; m < seats_.size(); ++m) {
      if (live(m)) members.push_back(m);
    }
    return members;
  }

  /// Sets up buffers for samples of at most `request.calls` calls, and returns how many they will make.
  /// If there is no room, all members are skipped.
  std::size_t furnish(workspace_request request) {
    stage_->guard.enter(phase::buffers);
    for (seat& s : seats_) {
      if (s.runs) s.runs->forget();
    }
    enrolments_.clear();
    request.together = set_->how.together;
    request.calls = round_up(request.calls, request.together);
    request.call = set_->call;
    request.rank = team_->group->rank();
    std::map<const memory_traits*, std::vector<tenant>> tenants;
    for (std::size_t m = 0; m < seats_.size(); ++m) {
      if (!live(m)) continue;
      const entrant& e = *set_->members[m].runs;
      request.calls = calls_per_sample(*set_->collective, request, *e.transport.memory);
      seats_[m].tenant = tenants[e.transport.memory].size();
      tenants[e.transport.memory].push_back(
          {e.scratch_count(set_->call), e.answers_in_input(set_->call, request.rank)});
    }
    workspaces_.clear();
    for (const auto& [kind, theirs] : tenants)
      workspaces_.try_emplace(kind, *set_->collective, request, theirs, *kind, stage_->tables);

    for (auto& [kind, w] : workspaces_) {
      if (set_->how.enrolled == enrolment::window)
        w.pad_to(
            round_up(static_cast<std::size_t>(team_->everyone->largest(static_cast<double>(w.bytes())).value),
                     page_bytes));
    }
    // Only once all ranks are known to have room does any of them touch its pages.
    std::string shortage =
        first_shortage([](memory_space& memory, workspace& w) { return w.bytes() <= memory.capacity(); });
    if (shortage.empty())
      shortage = first_shortage([](memory_space& memory, workspace& w) { return w.move_in(memory); });
    for (std::size_t m = 0; m < seats_.size(); ++m) {
      retire(m, fate::skipped, shortage);
      if (!live(m)) continue;
      const entrant& e = *set_->members[m].runs;
      seats_[m].buffers = &workspaces_.at(e.transport.memory);
      stage_->guard.enter(phase::prepare, m);
      equip(seats_[m], e);
    }
    validate_ = request.validate;
    return request.calls;
  }

  void renew_inputs() {
    stage_->guard.enter(phase::buffers);
    for (auto& [kind, w] : workspaces_) w.renew();
  }

  /// Empty if no member that is still in has any.
  [[nodiscard]] std::span<const std::byte> host_buffers() const {
    for (std::size_t m = 0; m < seats_.size(); ++m) {
      if (live(m) && set_->members[m].runs->transport.gpu_address == nullptr)
        return seats_[m].buffers->arena();
    }
    return {};
  }

  [[nodiscard]] link& link_of(std::size_t m) const { return *seats_[m].link; }
  [[nodiscard]] memory_space& memory_of(std::size_t m) const {
    return stage_->memory(set_->members[m].runs->transport.memory);
  }

  /// One sample of one member: this rank's seconds for all its calls. `delay` makes this rank late.
  double turn(std::size_t m, clock::duration delay = {}) {
    return turn_of(m, [delay](driver& d, const batch& calls) {
      sleep_for(delay);
      return d.sample(calls);
    });
  }

  /// The same from an instant that all ranks agree on, after which this one waits for `delay`.
  lap turn_by_the_clock(std::size_t m, clock::duration delay, bool shares_cpu) {
    if (!team_->start) team_->start = std::make_unique<start_line>(*team_->everyone);
    clock::time_point agreed;
    const stamps took = take_turn(
        m,
        [&](driver& d, const batch& calls) {
          wait_until(agreed + delay, shares_cpu);
          const stamps call = d.sample(calls);
          // What follows would get in the way of the ranks that are still in a very short call.
          wait_until(agreed + std::chrono::microseconds(2), shares_cpu);
          return call;
        },
        true, &agreed);
    return {seconds(took.start - agreed), seconds(took.end - agreed)};
  }

  /// A turn in which `timed` is in charge. Unless it `makes_calls`, it leaves nothing to check.
  template <std::invocable<driver&, const batch&> Timed>
  double turn_of(std::size_t m, Timed timed, bool makes_calls = true) {
    const stamps took = take_turn(m, timed, makes_calls, nullptr);
    return seconds(took.end - took.start);
  }

  /// An untimed turn, in which the member's library tells what it chose. The ranks' answers are joined on
  /// rank 0.
  std::vector<std::string> ask_choices(std::size_t m) {
    seat& s = seats_[m];
    // A graph would remember whether the library was being asked when it was captured.
    s.runs->forget();
    const std::vector<std::string> mine = s.link->choices_during([&] { turn(m); });
    s.runs->forget();
    std::vector<std::string> all;
    for (const std::string& theirs : team_->everyone->gather_text(join(mine, "\n"))) {
      for (const std::string& choice : split(theirs, '\n')) add_once(all, choice);
    }
    std::erase(all, "");
    return all;
  }

  /// Retires the members that any rank has found wrong.
  void settle_faults() {
    stage_->guard.enter(phase::collect);
    std::vector<ranked_value> faults;
    faults.reserve(seats_.size());
    for (const seat& s : seats_) faults.push_back({s.fault.empty() ? 0.0 : 1.0, team_->everyone->rank()});
    team_->everyone->keep_largest(faults);
    for (std::size_t m = 0; m < seats_.size(); ++m) {
      if (faults[m].value == 0 || !live(m)) continue;
      retire(m, fate::wrong, team_->everyone->broadcast_text(seats_[m].fault, faults[m].rank));
    }
  }

 private:
  struct seat {
    connection link;
    std::unique_ptr<driver> runs;
    workspace* buffers = nullptr;
    std::size_t tenant = 0;
    std::string fault;
  };

  /// With an instant to be `agreed`, MPI's barrier has no part in it: its messages shift where the call's
  /// land.
  template <std::invocable<driver&, const batch&> Timed>
  stamps take_turn(std::size_t m, Timed timed, bool makes_calls, clock::time_point* agreed) {
    const communicator& everyone = *team_->everyone;
    const auto gather = [&] {
      agreed != nullptr ? static_cast<void>(everyone.largest(0)) : everyone.barrier();
    };
    seat& s = seats_[m];
    watchdog& guard = stage_->guard;
    const batch calls = s.buffers->begin(s.tenant);
    guard.enter(phase::prepare, m);
    s.runs->rehearse(calls);
    guard.enter(phase::arrive, m);
    // Ranks reach the first barrier far apart, and would leave it so. They line up together.
    gather();
    s.link->drop_leftovers();
    agreed != nullptr ? static_cast<void>(*agreed = team_->start->agree()) : everyone.barrier();
    guard.enter(phase::call, m);
    const stamps took = timed(*s.runs, calls);
    guard.enter(phase::leave, m);
    // No rank starts on its buffers while another is still being timed.
    s.link->polls_while_meeting() ? s.link->meet(everyone) : gather();
    if (!makes_calls) return took;
    if (validate_ && !set_->collective->carries_data) check_nobody_left_early(s, took);
    guard.enter(phase::buffers, m);
    if (const auto wrong = s.buffers->finish(s.tenant)) record_fault(s, describe(*wrong, set_->call.type));
    return took;
  }

  void equip(seat& s, const entrant& e) {
    if (set_->how.enrolled != enrolment::none && !enrolments_.contains(s.link.get()))
      enrolments_[s.link.get()] = s.link->enrol(s.buffers->arena(), set_->how.enrolled);
    if (!s.runs)
      s.runs = std::make_unique<driver>(e.prepare(*s.link, *team_->group, set_->call), *s.link,
                                        *team_->everyone, *set_);
  }

  void retire(std::size_t m, fate ended, const std::string& reason) {
    if (live(m) && !reason.empty()) (*standings_)[m] = {ended, reason};
  }

  void record_fault(seat& s, const std::string& what) const {
    if (s.fault.empty()) s.fault = concat("rank ", stage_->control.world().rank(), ", ", what);
  }

  std::string first_shortage(bool (*fits)(memory_space&, workspace&)) {
    std::string shortage;
    for (auto& [kind, w] : workspaces_) {
      if (!fits(stage_->memory(kind), w))
        shortage = concat("the buffers do not fit in the free ", kind->name, " memory");
    }
    return team_->everyone->first_complaint(shortage);
  }

  /// Ranks on one host share a clock, so this needs no tolerance.
  void check_nobody_left_early(seat& s, const stamps& took) const {
    if (seconds(took.end.time_since_epoch()) <
        team_->group_on_host->largest(seconds(took.start.time_since_epoch())).value) {
      record_fault(s, "left before the last rank had arrived");
    }
  }

  stage* stage_;
  team* team_;
  const comparison_set* set_;
  std::vector<standing>* standings_;
  std::map<const memory_traits*, workspace> workspaces_;
  std::map<const link*, std::shared_ptr<void>> enrolments_;  ///< They outlive the seats' graphs.
  std::vector<seat> seats_;
  bool validate_ = true;
};

}  // namespace collbench::detail
