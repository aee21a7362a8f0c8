// One comparison set, prepared on one rank: its members can take turns, and each turn is checked.
#pragma once

#include <fmt/format.h>

#include <collbench/fixture/workspace.hpp>
#include <collbench/results/result.hpp>
#include <collbench/runner/stage.hpp>
#include <thread>

namespace collbench::detail {

inline std::string describe(const wrong_element& wrong, datatype type) {
  const auto value = [type](std::uint64_t bits) {
    return fmt::format("{:.{}g}", decode(bits, type), info(type).is_float && type != datatype::f64 ? 9 : 20);
  };
  const std::string_view buffer =
      std::array{"output", "input", "scratch"}[static_cast<std::size_t>(wrong.buffer)];
  const std::uint64_t all_bits = ~std::uint64_t{0} >> (64 - 8 * info(type).width);
  std::string remark;
  if (wrong.index < 0) {
    remark = " (a write before the start)";
  } else if (std::cmp_greater_equal(wrong.index, wrong.count)) {
    remark = concat(" (a write past the end of ", wrong.count, " elements)");
  } else if (wrong.buffer == buffer_role::input) {
    remark = " (the input was modified)";
  } else if ((wrong.expected ^ wrong.got) == all_bits) {
    remark = " (never written)";
  }
  return concat(buffer, " index ", wrong.index, ": expected ", value(wrong.expected), ", got ",
                value(wrong.got), remark);
}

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
      if (!e.is_vendor) continue;
      on.guard.enter(phase::connect, m);
      retire(m, fate::skipped, ranks.everyone->first_complaint(e.probe(seats_[m].link, set.call)));
    }
  }
  trial(const trial&) = delete;
  trial& operator=(const trial&) = delete;
  ~trial() { stage_->guard.enter(phase::prepare); }

  [[nodiscard]] bool live(std::size_t m) const { return (*standings_)[m].live(); }
  [[nodiscard]] std::size_t live_members() const {
    return static_cast<std::size_t>(
        std::count_if(standings_->begin(), standings_->end(), std::mem_fn(&standing::live)));
  }

  /// Sets up buffers for samples of at most `request.calls` calls, and returns how many they will make.
  /// If there is no room, all members are skipped.
  std::size_t furnish(workspace_request request) {
    stage_->guard.enter(phase::buffers);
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
      if (!seats_[m].runs) seats_[m].runs = e.prepare(seats_[m].link, *team_->group, set_->call);
    }
    validate_ = request.validate;
    return request.calls;
  }

  void renew_inputs() {
    stage_->guard.enter(phase::buffers);
    for (auto& [kind, w] : workspaces_) w.renew();
  }

  /// One sample of one member: this rank's seconds for all its calls. `delay` makes this rank late.
  double turn(std::size_t m, clock::duration delay = {}) {
    seat& s = seats_[m];
    watchdog& guard = stage_->guard;
    const batch calls = s.buffers->begin(s.tenant);
    guard.enter(phase::arrive, m);
    // Ranks reach the first barrier far apart, and would leave it so. They reach the second together.
    team_->everyone->barrier();
    s.runs->drop_leftovers();
    team_->everyone->barrier();
    if (delay.count() != 0) std::this_thread::sleep_for(delay);
    guard.enter(phase::call, m);
    const stamps took = s.runs->sample(calls);
    guard.enter(phase::leave, m);
    // No rank starts on its buffers while another is still being timed.
    team_->everyone->barrier();
    if (validate_ && !set_->collective->carries_data) check_nobody_left_early(s, took);
    guard.enter(phase::buffers, m);
    if (const auto wrong = s.buffers->finish(s.tenant)) record_fault(s, describe(*wrong, set_->call.type));
    return seconds(took.end - took.start);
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
    std::unique_ptr<contender> runs;
    workspace* buffers = nullptr;
    std::size_t tenant = 0;
    std::string fault;
  };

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
  std::vector<seat> seats_;
  bool validate_ = true;
};

}  // namespace collbench::detail
