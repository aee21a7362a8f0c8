// All ranks number the steps of their collectives alike, and each shows the last that it has finished. That
// one counter tells both that its data is ready, and that it no longer reads anyone else's.
#pragma once

#include <collbench/transport/shm/segment.hpp>
#include <utility>
#include <vector>

namespace collbench::detail {

class step_keeper {
 public:
  step_keeper(std::vector<segment_of_rank*> segments, std::size_t rank)
      : segments_(std::move(segments)),
        rank_(rank),
        seen_(segments_.size()),
        area_busy_until_(segments_.size() * segment_of_rank::area_count) {}

  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] std::size_t size() const { return segments_.size(); }
  [[nodiscard]] step last() const { return last_; }

  void finish_step() {
    segments_[rank_]->finished.value.store(seen_[rank_] = ++last_, std::memory_order_release);
  }

  void await_rank(std::size_t peer, step wanted) {
    await([&] { return has_finished(peer, wanted); });
  }

  /// It looks at all before it waits for any, so that the cache misses overlap.
  void await_all(step wanted) {
    if (all_finished_ >= wanted) return;
    await([&] {
      for (std::size_t peer = 0; peer < size(); ++peer) has_finished(peer, wanted);
      all_finished_ = *std::min_element(seen_.begin(), seen_.end());
      return all_finished_ >= wanted;
    });
  }

  /// Starts a step of letters. A rank that `writes` one waits until its place is free.
  void open_letters(bool writes) {
    slot_ = (slot_ + 1) % segment_of_rank::letter_count;
    if (writes) await_all(letter_busy_until_[slot_]);
    letter_busy_until_[slot_] = last_ + 1;
  }

  [[nodiscard]] letter& letter_of(std::size_t writer) const { return segments_[writer]->letters[slot_]; }
  void post_letter() const { letter_of(rank_).stamp.store(last_ + 1, std::memory_order_release); }
  [[nodiscard]] bool has_posted(std::size_t writer) const {
    return letter_of(writer).stamp.load(std::memory_order_acquire) == last_ + 1;
  }

  void await_all_letters() const {
    await([&] {
      std::size_t posted = 1;
      for (std::size_t peer = 0; peer < size(); ++peer) posted += peer != rank_ && has_posted(peer) ? 1U : 0U;
      return posted == size();
    });
  }

  /// Takes the next area for one step. The rank that is the first to write in it waits until it is free.
  std::byte* take_area(bool writes_first) {
    const std::size_t index = std::exchange(next_area_, (next_area_ + 1) % area_busy_until_.size());
    if (writes_first) await_all(area_busy_until_[index]);
    area_busy_until_[index] = last_ + 1;
    return segments_[index % size()]->areas[index / size()].data();
  }

  /// Takes an area of every rank for `steps` steps, and waits until the one that this rank writes first is
  /// free.
  void take_row(step steps, std::size_t written_first) {
    row_ = divide_up(next_area_, size()) % segment_of_rank::area_count;
    next_area_ = (row_ + 1) * size() % area_busy_until_.size();
    const std::span busy_until = std::span(area_busy_until_).subspan(row_ * size(), size());
    await_all(busy_until[written_first]);
    std::fill(busy_until.begin(), busy_until.end(), last_ + steps);
  }

  [[nodiscard]] std::byte* area_of(std::size_t owner) const { return segments_[owner]->areas[row_].data(); }

 private:
  bool has_finished(std::size_t peer, step wanted) {
    if (seen_[peer] < wanted) seen_[peer] = segments_[peer]->finished.value.load(std::memory_order_acquire);
    return seen_[peer] >= wanted;
  }

  std::vector<segment_of_rank*> segments_;
  std::size_t rank_;
  step last_ = 0;
  std::vector<step> seen_;  ///< Of each rank's counter.
  step all_finished_ = 0;
  std::size_t slot_ = 0;
  std::array<step, segment_of_rank::letter_count> letter_busy_until_{};
  std::size_t next_area_ = 0;
  std::size_t row_ = 0;
  std::vector<step> area_busy_until_;
};

}  // namespace collbench::detail
