// Point-to-point messages: a ring of cells from each rank to each other.
#pragma once

#include <collbench/core/transport.hpp>
#include <collbench/transport/shm/segment.hpp>
#include <cstring>
#include <vector>

namespace collbench::detail {

class shm_pipes {
 public:
  /// For one rank's incoming pipes, which together stay near 2 MiB.
  static std::size_t bytes_for(std::size_t ranks) { return ranks * pipe_bytes(ranks); }

  shm_pipes(const std::vector<std::byte*>& incoming_of, std::size_t rank)
      : cell_bytes_(cell_bytes(incoming_of.size())) {
    const std::size_t stride = pipe_bytes(incoming_of.size());
    for (std::size_t peer = 0; peer < incoming_of.size(); ++peer) {
      ends_.push_back({incoming_of[rank] + peer * stride});
      ends_.push_back({incoming_of[peer] + rank * stride});
    }
  }

  void exchange(std::span<const transfer> step) {
    left_.assign(step.begin(), step.end());
    for (std::size_t open = step.size(); open != 0;) {
      await([&] {
        bool moved = false;
        ++sweep_;
        for (transfer& t : left_) {
          end& e = ends_[2 * static_cast<std::size_t>(t.peer) + (t.sends ? 1 : 0)];
          // Of the transfers that share a pipe, only the first that is unfinished may use it.
          if (t.bytes == 0 || std::exchange(e.used_in_sweep, sweep_) == sweep_) continue;
          moved = (t.sends ? push(e, t) : pull(e, t)) || moved;
          open -= t.bytes == 0 ? 1 : 0;
        }
        return moved;
      });
    }
  }

  void drop_leftovers() {
    for (std::size_t i = 0; i < ends_.size(); i += 2) {
      while (cell_of(ends_[i]).stamp.load(std::memory_order_acquire) == ends_[i].cells + 1) release(ends_[i]);
    }
  }

 private:
  static constexpr std::size_t cell_count = 8;

  /// Its data follows it, at once if that fits in this cache line, and otherwise from the next.
  struct cell {
    std::atomic<step> stamp;
    std::size_t rest_of_message;
  };

  struct end {
    std::byte* pipe;  ///< The receiver's count of cells taken, then the cells.
    step cells = 0;
    step taken = 0;  ///< As the sender last saw it.
    step used_in_sweep = 0;
  };

  static std::size_t cell_bytes(std::size_t ranks) {
    return std::clamp<std::size_t>(round_up(2_MiB / cell_count / ranks, 128), 1_KiB, 32_KiB);
  }
  static std::size_t pipe_bytes(std::size_t ranks) {
    return sizeof(shared_counter) + cell_count * (cell_bytes(ranks) + 128);
  }
  static std::atomic<step>& taken_from(const end& e) {
    return reinterpret_cast<shared_counter*>(e.pipe)->value;
  }
  static std::byte* data_of(cell& c, std::size_t bytes) {
    return reinterpret_cast<std::byte*>(&c) + (bytes <= 64 - sizeof c ? sizeof c : 64);
  }
  static void release(end& e) { taken_from(e).store(++e.cells, std::memory_order_release); }

  static void advance(transfer& t, std::size_t bytes) {
    t.data = static_cast<std::byte*>(t.data) + bytes;
    t.bytes -= bytes;
  }

  [[nodiscard]] cell& cell_of(const end& e) const {
    return *reinterpret_cast<cell*>(e.pipe + sizeof(shared_counter) +
                                    e.cells % cell_count * (cell_bytes_ + 128));
  }

  bool push(end& e, transfer& t) const {
    if (e.cells == e.taken + cell_count) e.taken = taken_from(e).load(std::memory_order_acquire);
    if (e.cells == e.taken + cell_count) return false;
    cell& c = cell_of(e);
    const std::size_t bytes = std::min(t.bytes, cell_bytes_);
    std::memcpy(data_of(c, bytes), t.data, bytes);
    c.rest_of_message = t.bytes;
    c.stamp.store(++e.cells, std::memory_order_release);
    advance(t, bytes);
    return true;
  }

  bool pull(end& e, transfer& t) const {
    cell& c = cell_of(e);
    if (c.stamp.load(std::memory_order_acquire) != e.cells + 1) return false;
    if (c.rest_of_message != t.bytes)
      throw error(
          concat("rank ", t.peer, " sent ", c.rest_of_message, " bytes where ", t.bytes, " were expected"));
    const std::size_t bytes = std::min(t.bytes, cell_bytes_);
    std::memcpy(t.data, data_of(c, bytes), bytes);
    release(e);
    advance(t, bytes);
    return true;
  }

  std::size_t cell_bytes_;
  std::vector<end> ends_;  ///< For each peer, the pipe from it and the pipe to it.
  std::vector<transfer> left_;
  step sweep_ = 0;
};

}  // namespace collbench::detail
