// Turns a right schedule's steps into rounds, which need no buffered sends and so cannot deadlock.
#pragma once

#include <collbench/detail/schedule/cells.hpp>
#include <collbench/detail/schedule/order.hpp>
#include <collbench/detail/schedule/rounds.hpp>

namespace collbench::detail::schedule {

/// A message goes in the first round that its sender's order allows, and a connection carries one in a round.
/// If its destination is still in use then, it waits in further scratch, as it would in MSCCL's queue.
class round_builder {
 public:
  static placed_rounds build(const program& p, const step_order& order, const cell_map& cells,
                             std::size_t root) {
    round_builder builder(p, order, cells);
    for (const std::size_t s : order.sequence) builder.place(s);
    placed_rounds made{.place = cells.place, .root = root};
    for (rank_state& rank : builder.ranks_) {
      made.scratch_chunks = std::max(made.scratch_chunks, rank.times[scratch].size());
      std::vector<round>& rounds = made.ranks.emplace_back();
      for (auto& [number, each] : rank.rounds) {
        each.number = number;
        std::sort(each.messages.begin(), each.messages.end(), [](const message& a, const message& b) {
          return a.sends != b.sends ? a.sends : a.sender < b.sender;
        });
        rounds.push_back(std::move(each));
      }
    }
    return made;
  }

 private:
  /// The last rounds in which a chunk is written, and used at all.
  struct chunk_times {
    std::size_t written = 0;
    std::size_t used = 0;
  };

  struct rank_state {
    std::array<std::vector<chunk_times>, 3> times;
    std::map<std::size_t, round> rounds;

    [[nodiscard]] std::span<chunk_times> of(chunk_ref at, std::size_t count) {
      return std::span(times[static_cast<std::size_t>(at.in)]).subspan(at.chunk, count);
    }

    [[nodiscard]] chunk_times latest(chunk_ref at, std::size_t count) {
      chunk_times all;
      for (const chunk_times& t : of(at, count))
        all = {std::max(all.written, t.written), std::max(all.used, t.used)};
      return all;
    }

    void note_read(chunk_ref at, std::size_t count, std::size_t when) {
      for (chunk_times& t : of(at, count)) t.used = std::max(t.used, when);
    }

    void note_write(chunk_ref at, std::size_t count, std::size_t when) {
      for (chunk_times& t : of(at, count)) t = {when, when};
    }

    /// Returns the round that it gets, which is `earliest` or a later one.
    std::size_t add(const local_step& s, std::size_t earliest) {
      const std::size_t when = std::max({earliest, latest(s.left, s.count).written,
                                         latest(s.right, s.count).written, latest(s.target, s.count).used});
      note_read(s.left, s.count, when);
      note_read(s.right, s.count, when);
      note_write(s.target, s.count, when);
      rounds[when].steps.push_back(s);
      return when;
    }

    /// Scratch from chunk `first` on that is free in the round `when`.
    [[nodiscard]] chunk_ref free_scratch(std::size_t first, std::size_t count, std::size_t when) {
      std::vector<chunk_times>& all = times[scratch];
      for (std::size_t c = first; c < std::min(all.size(), first + count); ++c) {
        if (all[c].used >= when) first = c + 1;
      }
      all.resize(std::max(all.size(), first + count));
      return {buffer::scratch, first};
    }
  };

  static constexpr auto scratch = static_cast<std::size_t>(buffer::scratch);

  round_builder(const program& p, const step_order& order, const cell_map& cells)
      : program_(&p),
        order_(&order),
        cells_(&cells),
        ranks_(p.ranks),
        done_(p.steps.size()),
        sent_(p.steps.size()),
        last_sent_(p.blocks.size()) {
    for (std::size_t rank = 0; rank < p.ranks; ++rank) {
      for (std::size_t b = 0; b <= scratch; ++b)
        ranks_[rank].times[b].resize(cells.length(rank, static_cast<buffer>(b)));
    }
  }

  void place(std::size_t s) {
    const step& each = program_->steps[s];
    const block& b = program_->block_of(s);
    std::size_t& done = done_[s];
    for (const std::size_t other : {program_->before(s), order_->awaited[s]}) {
      if (other != none) done = std::max(done, done_[other]);
    }
    if (each.count == 0) return;
    rank_state& rank = ranks_[b.rank];
    const chunk_ref source = cells_->chunk_at(b.rank, cells_->cell(b.rank, each.source));
    const chunk_ref target = cells_->chunk_at(b.rank, cells_->cell(b.rank, each.target));
    chunk_ref data = each.kind->reduces ? target : source;
    if (each.kind->receives) {
      const bool may_land = each.kind->writes && (!each.kind->reads || source != target);
      data = receive(s, may_land ? &target : nullptr);
      done = std::max(done, sent_[order_->sender[s]]);
    }
    const chunk_ref result = each.kind->writes ? target : data;
    if (each.kind->reduces || result != data)
      done =
          rank.add({each.kind->reduces, result, data, each.kind->reduces ? source : data, each.count}, done);
    if (!each.kind->sends) return;
    done = std::max({done, rank.latest(result, each.count).written, last_sent_[each.block]});
    sent_[s] = last_sent_[each.block] = done + 1;
    rank.note_read(result, each.count, sent_[s]);
    rank.rounds[sent_[s]].messages.push_back({true, b.sends_to, result, each.count, s});
  }

  /// Returns where the message lands.
  chunk_ref receive(std::size_t s, const chunk_ref* preferred) {
    const block& b = program_->block_of(s);
    const std::size_t count = program_->steps[s].count;
    const std::size_t when = sent_[order_->sender[s]];
    rank_state& rank = ranks_[b.rank];
    const chunk_ref at = preferred != nullptr && rank.latest(*preferred, count).used < when
                             ? *preferred
                             : rank.free_scratch(cells_->length(b.rank, buffer::scratch), count, when);
    rank.note_write(at, count, when);
    rank.rounds[when].messages.push_back({false, b.receives_from, at, count, order_->sender[s]});
    return at;
  }

  const program* program_;
  const step_order* order_;
  const cell_map* cells_;
  std::vector<rank_state> ranks_;
  std::vector<std::size_t> done_;       ///< For each step, the round after which the next may start.
  std::vector<std::size_t> sent_;       ///< For each step, the round of its message.
  std::vector<std::size_t> last_sent_;  ///< The same for each block.
};

}  // namespace collbench::detail::schedule
