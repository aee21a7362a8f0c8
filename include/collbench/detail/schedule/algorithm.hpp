// A right schedule as an algorithm, for any type and operator.
#pragma once

#include <collbench/algorithm/comm.hpp>
#include <collbench/detail/schedule/rounds.hpp>
#include <collbench/detail/util/units.hpp>
#include <memory>

namespace collbench::detail::schedule {

class scheduled_algorithm {
 public:
  struct state {
    const std::vector<round>* rounds = nullptr;
    bool only_copies =
        true;  ///< It writes to input and output nothing but the input's chunks, in their places.
    std::vector<transfer> transfers{};
  };

  static constexpr bool state_serves_smaller_counts = true;

  scheduled_algorithm(std::string path, std::shared_ptr<const checked_schedule> checked)
      : name(std::move(path)), checked_(std::move(checked)) {}

  [[nodiscard]] std::string supports(shape s) const {
    const checked_schedule& it = *checked_;
    const placed_rounds* const form = it.form(s.place);
    const std::size_t bytes = elements(s.count) * s.width();
    if (static_cast<std::size_t>(s.ranks) != it.ranks)
      return concat("the schedule is for ", it.ranks, " ranks");
    if (form == nullptr)
      return concat("the schedule runs only ", placement_words(it.placements[0]), " (--placement ",
                    name_of(it.placements[0]), ")");
    if (it.collective->rooted && static_cast<std::size_t>(s.root) != form->root)
      return concat("the schedule is for root ", form->root);
    if (bytes < it.least_bytes) return "the schedule's minBytes is " + format_size(it.least_bytes);
    if (bytes > it.most_bytes) return "the schedule's maxBytes is " + format_size(it.most_bytes);
    if (bytes == 0 || elements(s.count) % it.chunks != 0)
      return concat("the schedule needs a size that is a multiple of ", it.chunks, " elements");
    return {};
  }

  [[nodiscard]] std::size_t chunks_in_count() const { return checked_->in_chunks(0).count; }

  /// A rank of a rooted collective may lack a buffer that its steps name. The end of the scratch stands in.
  [[nodiscard]] std::size_t scratch_count(shape s) const {
    const placed_rounds* const form = checked_->form(s.place);
    if (form == nullptr) return 0;
    const std::size_t stand_in = checked_->collective->rooted && !s.in_place() ? s.count : 0;
    return form->scratch_chunks * (elements(s.count) / checked_->chunks) + stand_in;
  }

  template <point_to_point X>
  [[nodiscard]] state prepare(comm<X>& c, shape s) const {
    state made{&checked_->form(s.place)->ranks.at(static_cast<std::size_t>(c.rank()))};
    for (const round& each : *made.rounds) {
      made.transfers.reserve(each.messages.size());
      if (!only_copies(each)) made.only_copies = false;
    }
    return made;
  }

  template <point_to_point X, collective C>
    requires std::same_as<typename C::element_type, any_type>
  void operator()(comm<X>& c, const call<C>& a, state& mine) const {
    // Only in place do the steps leave the input changed.
    const view<any_type> in(const_cast<void*>(a.in.data()), a.in.size(), a.in.type(), a.in.on_gpu());
    const buffers given{in, a.out, a.scratch};
    run(c, C::rooted ? with_stand_ins(given, a.count, a.in_place, mine) : given,
        elements(a.count) / checked_->chunks, mine);
    if constexpr (is_a<C, reduce_scatter>) {
      // MPI has this result at the start of the buffer, and MSCCL in the rank's own block.
      if (a.in_place) c.copy(a.out, a.in.chunk(c.rank(), c.size()));
    }
  }

  std::string name;

 private:
  using buffers = std::array<view<any_type>, 3>;

  static bool only_copies(const round& r) {
    const auto spares_them = [](const message& m) { return m.sends || m.at.in == buffer::scratch; };
    const auto is_plain = [](const local_step& l) {
      return l.target.in == buffer::scratch ||
             (!l.reduces && l.left == chunk_ref{buffer::input, l.target.chunk});
    };
    return std::all_of(r.messages.begin(), r.messages.end(), spares_them) &&
           std::all_of(r.steps.begin(), r.steps.end(), is_plain);
  }

  static buffers with_stand_ins(const buffers& given, std::size_t count, bool in_place, const state& mine) {
    const auto& [in, out, scratch] = given;
    if (in_place) return {in.empty() ? out : in, out, scratch};
    const view<any_type> spare = scratch.after(scratch.size() - count);
    // Some transports give a broadcast's root one buffer out of place too, where the steps count on two.
    const bool lacks_output = out.empty() || (out.data() == in.data() && !mine.only_copies);
    return {in.empty() ? spare : in, lacks_output ? spare : out, scratch};
  }

  /// Of the larger of input and output.
  [[nodiscard]] std::size_t elements(std::size_t count) const {
    return checked_->collective->block_per_rank ? count * checked_->ranks : count;
  }

  template <point_to_point X>
  static void run(comm<X>& c, const buffers& memory, std::size_t chunk, state& mine) {
    const auto part = [&](chunk_ref at, std::size_t count) {
      return memory[static_cast<std::size_t>(at.in)].slice(at.chunk * chunk, count * chunk);
    };
    for (const round& each : *mine.rounds) {
      mine.transfers.clear();
      for (const message& m : each.messages) {
        const int peer = static_cast<int>(m.peer);
        mine.transfers.push_back(m.sends ? to(peer, part(m.at, m.count)) : from(peer, part(m.at, m.count)));
      }
      c.exchange(std::span<transfer>(mine.transfers));
      for (const local_step& l : each.steps) {
        if (l.reduces) {
          c.reduce(op::any{}, part(l.target, l.count), part(l.left, l.count), part(l.right, l.count));
        } else {
          c.copy(part(l.target, l.count), part(l.left, l.count));
        }
      }
    }
  }

  std::shared_ptr<const checked_schedule> checked_;
};

}  // namespace collbench::detail::schedule
