// Finds two steps that use one chunk in an order which nothing fixes.
#pragma once

#include <collbench/detail/schedule/symbolic_run.hpp>

namespace collbench::detail::schedule {

/// A cell's life is a series of contents. Each write of one content must come after all uses of the content
/// before it, and each read after any write of its own. So writes of the same data do not race.
class race_finder {
 public:
  /// Throws wrong_schedule with the two steps.
  static void require_none(const program& p, const step_order& order, const cell_map& cells,
                           const std::vector<access>& accesses) {
    race_finder finder(p, order);
    finder.collect(accesses, cells.size());
    const demand* const unmet = finder.first_unmet();
    if (unmet == nullptr) return;
    throw wrong_schedule(concat("race: ", p.step_name(unmet->earlier), " and ", p.step_name(unmet->later),
                                " both use ",
                                chunk_name(cells.chunk_at(p.block_of(unmet->later).rank, unmet->cell)),
                                ", at least one changes it, and nothing orders them"));
  }

 private:
  /// That one step precedes another. Of the demands in a `group`, one is enough.
  struct demand {
    std::size_t earlier;
    std::size_t later;
    std::size_t cell;
    std::size_t group;
  };

  struct content {
    std::vector<std::size_t> writers;  ///< Empty for what the cell holds at the start.
    std::vector<std::size_t> users;
    std::vector<std::size_t> former_users;
  };

  static constexpr std::size_t most_demands = std::size_t{1} << 24U;

  race_finder(const program& p, const step_order& order)
      : program_(&p), order_(&order), demands_(p.blocks.size()), reached_(p.steps.size()) {}

  [[nodiscard]] std::size_t block_of(std::size_t s) const { return program_->steps[s].block; }

  void collect(const std::vector<access>& accesses, std::size_t cells) {
    std::vector<std::size_t> first(cells, none);
    std::vector<std::size_t> next(accesses.size());
    for (std::size_t a = accesses.size(); a-- != 0;) {
      next[a] = first[accesses[a].cell];
      first[accesses[a].cell] = a;
    }
    content now;
    for (const std::size_t start : first) {
      now.writers.clear();
      now.users.clear();
      for (std::size_t a = start; a != none; a = next[a]) note(accesses[a], now);
    }
  }

  void note(const access& a, content& now) {
    if (a.kind == access_kind::change) {
      now.former_users.swap(now.users);
      now.users.clear();
      now.writers.clear();
    }
    const auto in_its_block = [&](std::size_t s) { return block_of(s) == block_of(a.step); };
    const bool initial = a.kind != access_kind::change && now.writers.empty();
    if (!initial && std::none_of(now.writers.begin(), now.writers.end(), in_its_block)) {
      if (a.kind == access_kind::read) {
        demand_any(now.writers, a);
      } else {
        for (const std::size_t user : now.former_users) {
          if (!in_its_block(user)) demand_any({&user, 1}, a);
        }
        now.writers.push_back(a.step);
      }
    }
    if (!now.users.empty() && in_its_block(now.users.back())) now.users.pop_back();
    now.users.push_back(a.step);
  }

  void demand_any(std::span<const std::size_t> steps, const access& before) {
    demanded_ += steps.size();
    if (demanded_ > most_demands)
      throw usage_error(concat("more than the limit of ", most_demands, " pairs of steps share a chunk"));
    for (const std::size_t s : steps)
      demands_[block_of(s)].push_back({s, before.step, before.cell, met_.size()});
    met_.push_back(0);
  }

  /// Dependencies within a rank meet most demands, and are far fewer than all ranks' steps.
  [[nodiscard]] const demand* first_unmet() {
    std::vector<std::vector<std::size_t>> on_rank(program_->ranks);
    for (const std::size_t s : order_->sequence) on_rank[program_->block_of(s).rank].push_back(s);
    for (std::size_t b = 0; b < demands_.size(); ++b) follow(b, on_rank[program_->blocks[b].rank], false);
    for (std::size_t b = 0; b < demands_.size(); ++b) follow(b, order_->sequence, true);
    for (const std::vector<demand>& of_block : demands_) {
      for (const demand& d : of_block) {
        if (met_[d.group] == 0) return &d;
      }
    }
    return nullptr;
  }

  /// Works out for each of `steps` how far block `b` must have come before it, and which demands that meets.
  void follow(std::size_t b, const std::vector<std::size_t>& steps, bool through_messages) {
    const std::vector<std::size_t>& position = order_->position;
    std::size_t from = none;
    std::size_t to = 0;
    for (const demand& d : demands_[b]) {
      if (met_[d.group] != 0) continue;
      from = std::min(from, position[d.earlier]);
      to = std::max(to, position[d.later]);
    }
    const auto known = [&](std::size_t s) { return s == none || position[s] < from ? 0 : reached_[s]; };
    const auto too_early = [&](std::size_t s) { return position[s] < from; };
    for (auto at = std::partition_point(steps.begin(), steps.end(), too_early);
         at != steps.end() && position[*at] <= to; ++at) {
      const std::size_t s = *at;
      reached_[s] = block_of(s) == b ? s + 1
                                     : std::max({known(program_->before(s)), known(order_->awaited[s]),
                                                 known(through_messages ? order_->sender[s] : none)});
    }
    for (const demand& d : demands_[b]) {
      if (met_[d.group] == 0 && reached_[d.later] > d.earlier) met_[d.group] = 1;
    }
  }

  const program* program_;
  const step_order* order_;
  std::vector<std::vector<demand>> demands_;  ///< By the block of the earlier step.
  std::vector<std::size_t> reached_;          ///< One past the last step of the followed block; 0 for none.
  std::vector<char> met_;
  std::size_t demanded_ = 0;
};

}  // namespace collbench::detail::schedule
