// Runs a schedule on symbols, and holds each output against what the collective expects.
#pragma once

#include <collbench/detail/schedule/cells.hpp>
#include <collbench/detail/schedule/order.hpp>

namespace collbench::detail::schedule {

/// A `rewrite` stores what the cell already holds.
enum class access_kind : std::uint8_t { read, rewrite, change };

struct access {
  std::size_t cell;
  std::size_t step;
  access_kind kind;
};

/// Its values are those of one order of the steps. They are those of every order if there is no race.
class symbolic_run {
 public:
  symbolic_run(const program& p, const step_order& order, const cell_map& cells)
      : program_(&p),
        cells_(&cells),
        inputs_(cells.length(0, buffer::input)),
        held_(cells.size(), unwritten) {
    values_.resize(1 + p.ranks * inputs_);
    for (std::size_t rank = 0; rank < p.ranks; ++rank) {
      for (std::size_t c = 0; c < inputs_; ++c) held_[cells.cell(rank, {buffer::input, c})] = input(rank, c);
    }
    std::vector<std::vector<std::size_t>> messages(p.steps.size());
    for (const std::size_t s : order.sequence) {
      std::vector<std::size_t> carried;
      if (order.sender[s] != none) carried.swap(messages[order.sender[s]]);
      carry_out(s, carried);
      if (p.steps[s].kind->sends) messages[s].swap(carried);
    }
  }

  /// In the order of the run.
  [[nodiscard]] const std::vector<access>& accesses() const { return accesses_; }

  /// The rank that a rooted schedule has built into its steps. For a wrong one, the most likely.
  [[nodiscard]] std::size_t root() const {
    const program& p = *program_;
    std::vector<std::size_t> votes(p.ranks);
    for (std::size_t rank = 0; p.collective->rooted && rank < p.ranks; ++rank) {
      for (std::size_t c = 0; c < p.chunks; ++c) {
        const std::size_t v = held_[cells_->cell(rank, {buffer::output, c})];
        if (p.collective->reduces && v != unwritten)
          votes[rank] += values_[v].terms == p.ranks ? 2 * p.ranks : 1;
        if (!p.collective->reduces && is_input(v)) ++votes[(v - 1) / inputs_];
      }
    }
    return static_cast<std::size_t>(std::max_element(votes.begin(), votes.end()) - votes.begin());
  }

  /// Throws wrong_schedule with the first chunk that is wrong.
  void require_right_result(std::size_t root) const {
    const program& p = *program_;
    const shape call = p.in_chunks(root);
    std::vector<std::size_t> right_as(values_.size(), none);
    for (std::size_t rank = 0; rank < p.ranks; ++rank) {
      std::size_t c = 0;
      for (const piece& part : p.collective->expected(call, static_cast<int>(rank))) {
        for (std::size_t k = 0; k < part.count; ++k, ++c) {
          const wanted w{input(static_cast<std::size_t>(part.first_rank), part.from + k),
                         static_cast<std::size_t>(part.ranks)};
          const std::size_t v = held_[cells_->cell(rank, {buffer::output, c})];
          if (right_as[v] != w.first && !matches(v, w))
            throw wrong_schedule(concat("output chunk ", c, " of rank ", rank, " ", difference(v, w)));
          right_as[v] = w.first;
        }
      }
      if (cells_->place == placement::out)
        require_input_kept(rank, p.collective->buffers(call, static_cast<int>(rank)).in);
    }
  }

 private:
  /// Value 0 is unwritten memory, then come the ranks' input chunks, and then reductions of earlier values.
  struct value {
    std::size_t left = none;
    std::size_t right = none;
    std::size_t terms = 1;
  };

  /// The same input chunk of `ranks` ranks in a row, each once.
  struct wanted {
    std::size_t first;
    std::size_t ranks;
  };

  static constexpr std::size_t unwritten = 0;

  /// Repeated doubling must not wrap round to a right count.
  static std::size_t capped_sum(std::size_t a, std::size_t b) { return std::min(a + b, none / 2); }

  [[nodiscard]] std::size_t input(std::size_t rank, std::size_t c) const { return 1 + rank * inputs_ + c; }
  [[nodiscard]] bool is_input(std::size_t v) const { return v != unwritten && values_[v].left == none; }

  std::size_t read(std::size_t cell, std::size_t s) {
    accesses_.push_back({cell, s, access_kind::read});
    return held_[cell];
  }

  void carry_out(std::size_t s, std::vector<std::size_t>& carried) {
    const step& each = program_->steps[s];
    const std::size_t source = cells_->cell(program_->block_of(s).rank, each.source);
    const std::size_t target = cells_->cell(program_->block_of(s).rank, each.target);
    carried.resize(each.count);
    for (std::size_t k = 0; k < each.count; ++k) {
      std::size_t& v = carried[k];
      if (each.kind->reduces) {
        const std::size_t left = each.kind->receives ? v : read(target + k, s);
        const std::size_t right = read(source + k, s);
        v = values_.size();
        values_.push_back({left, right, capped_sum(values_[left].terms, values_[right].terms)});
      } else if (each.kind->reads) {
        v = read(source + k, s);
      }
      if (!each.kind->writes) continue;
      accesses_.push_back(
          {target + k, s, held_[target + k] == v ? access_kind::rewrite : access_kind::change});
      held_[target + k] = v;
    }
  }

  /// Which of the wanted terms `v` is, or none.
  [[nodiscard]] std::size_t term_in(wanted w, std::size_t v) const {
    if (v < w.first || (v - w.first) % inputs_ != 0 || (v - w.first) / inputs_ >= w.ranks) return none;
    return (v - w.first) / inputs_;
  }

  [[nodiscard]] bool matches(std::size_t v, wanted w) const {
    if (values_[v].terms != w.ranks) return false;
    std::vector<char> seen(w.ranks);
    for (std::vector<std::size_t> open{v}; !open.empty();) {
      const std::size_t next = open.back();
      open.pop_back();
      if (values_[next].left != none) {
        open.push_back(values_[next].left);
        open.push_back(values_[next].right);
      } else {
        const std::size_t term = term_in(w, next);
        if (term == none || seen[term] != 0) return false;
        seen[term] = 1;
      }
    }
    return true;
  }

  [[nodiscard]] std::string difference(std::size_t v, wanted w) const {
    const std::size_t leaves = input(program_->ranks, 0);
    std::vector<std::size_t> times(std::max(v + 1, leaves));
    times[v] = 1;
    for (std::size_t sum = v; sum >= leaves; --sum) {
      for (const std::size_t part : {values_[sum].left, values_[sum].right})
        times[part] = capped_sum(times[part], times[sum]);
    }
    std::vector<int> missing;
    std::vector<int> doubled;
    std::size_t stray = none;
    for (std::size_t leaf = 1; leaf < leaves; ++leaf) {
      const int rank = static_cast<int>((leaf - 1) / inputs_);
      if (term_in(w, leaf) == none) {
        if (times[leaf] != 0) stray = std::min(stray, leaf);
      } else if (times[leaf] != 1) {
        (times[leaf] == 0 ? missing : doubled).push_back(rank);
      }
    }
    const auto chunk_of = [&](std::size_t leaf, const std::vector<int>& ranks) {
      return concat("input chunk ", (leaf - 1) % inputs_, ranks.size() == 1 ? " of rank " : " of ranks ",
                    number_ranges(ranks));
    };
    std::vector<std::string> faults;
    if (!missing.empty()) faults.push_back("lacks " + chunk_of(w.first, missing));
    if (!doubled.empty()) faults.push_back(concat("has ", chunk_of(w.first, doubled), " more than once"));
    if (stray != none)
      faults.push_back(concat("has ", chunk_of(stray, {static_cast<int>((stray - 1) / inputs_)}),
                              ", which does not belong there"));
    if (times[unwritten] != 0) faults.emplace_back("has memory that no step wrote");
    return join(faults, ", and ");
  }

  void require_input_kept(std::size_t rank, std::size_t length) const {
    for (std::size_t c = 0; c < length; ++c) {
      if (held_[cells_->cell(rank, {buffer::input, c})] != input(rank, c))
        throw wrong_schedule(concat("input chunk ", c, " of rank ", rank, " is overwritten"));
    }
  }

  const program* program_;
  const cell_map* cells_;
  std::size_t inputs_;  ///< Chunks on each rank.
  std::vector<std::size_t> held_;
  std::vector<value> values_;
  std::vector<access> accesses_;
};

}  // namespace collbench::detail::schedule
