// The collectives between ranks that share segments. They know bytes and a fold function, and no types.
#pragma once

#include <collbench/memory/host_copy.hpp>
#include <collbench/memory/host_fold.hpp>
#include <collbench/transport/shm/steps.hpp>

namespace collbench::detail {

/// Where one method gives way to the next, in bytes.
struct shm_limits {
  std::size_t one_shot = 8_KiB;   ///< Of what one rank reads from all others, when each folds everything.
  std::size_t staged = 4_KiB;     ///< Of a rank's part, when all show their whole vectors.
  std::size_t slice = 64_KiB;     ///< Of a larger part's pieces, which stay in cache.
  std::size_t streamed = 64_MiB;  ///< Of all ranks' outputs, from which on they are written past the caches.
};

class shm_collectives {
  using in_bytes = const std::byte*;

 public:
  shm_collectives(std::vector<segment_of_rank*> segments, std::size_t rank, const shm_limits& limits)
      : steps_(std::move(segments), rank), me_(rank), n_(steps_.size()), limits_(limits), sources_(n_) {}

  void barrier() {
    post(nullptr, 0);
    steps_.await_all_letters();
    steps_.finish_step();
  }

  void all_reduce(in_bytes in, std::byte* out, std::size_t bytes, fold_function fold) {
    if (n_ == 1) {
      copy(out, in, bytes);
    } else if (is_one_shot(bytes)) {
      post(in, bytes);
      fold_letters(in, out, {0, bytes}, bytes, fold);
    } else if (is_staged(bytes)) {
      fold_staged(in, out, bytes, fold);
    } else {
      for (std::size_t at = 0, round = round_bytes(bytes); at < bytes; at += round)
        fold_round_and_gather(in + at, out + at, std::min(round, bytes - at), fold, is_streamed(bytes));
      finish_streaming();
    }
  }

  /// `bytes` is one block.
  void reduce_scatter(in_bytes in, std::byte* out, std::size_t bytes, fold_function fold) {
    const std::size_t all = bytes * n_;
    const part mine{me_ * bytes, bytes};
    if (n_ == 1) {
      copy(out, in, bytes);
    } else if (all <= letter::capacity) {
      post(in, all);
      fold_letters(in, out, mine, all, fold);
    } else if (is_staged(all)) {
      stage_and_fold(in, all, mine, out, fold, 2);
    } else {
      for (std::size_t at = 0; at < bytes; at += limits_.slice) {
        const std::size_t length = std::min(limits_.slice, bytes - at);
        fold_round(in + at, [&](std::size_t rank) { return part{rank * bytes, length}; }, out + at, fold);
      }
    }
  }

  /// `out` matters on the root alone.
  void reduce(in_bytes in, std::byte* out, std::size_t bytes, std::size_t root, fold_function fold) {
    if (n_ == 1) {
      copy(out, in, bytes);
    } else if (!is_one_shot(bytes)) {
      fold_along_chain(in, out, bytes, root, fold);
    } else if (me_ == root) {
      steps_.open_letters(false);
      fold_letters(in, out, {0, bytes}, bytes, fold);
    } else {
      post(in, bytes);
      steps_.finish_step();
    }
  }

  /// `bytes` is one block.
  void all_gather(in_bytes in, std::byte* out, std::size_t bytes) {
    if (bytes <= letter::capacity) {
      post(in, bytes);
      copy(out + me_ * bytes, in, bytes);
      steps_.await_all_letters();
      for_each_peer([&](std::size_t peer) { prefetch(steps_.letter_of(peer).contents(bytes), bytes); });
      for_each_peer(
          [&](std::size_t peer) { copy(out + peer * bytes, steps_.letter_of(peer).contents(bytes), bytes); });
      steps_.finish_step();
      return;
    }
    const bool streams = is_streamed(bytes * n_);
    for (std::size_t at = 0; at < bytes; at += limits_.slice) {
      const std::size_t length = std::min(limits_.slice, bytes - at);
      steps_.take_row(2, me_);
      copy(steps_.area_of(me_), in + at, length);
      steps_.finish_step();
      copy(out + me_ * bytes + at, in + at, length, streams);
      gather(out + at, [&](std::size_t rank) { return part{rank * bytes, length}; }, streams);
    }
    finish_streaming();
  }

  void broadcast(std::byte* data, std::size_t bytes, std::size_t root) {
    if (n_ == 1) return;
    if (bytes <= letter::capacity) {
      if (me_ == root) {
        post(data, bytes);
      } else {
        steps_.open_letters(false);
        await([&] { return steps_.has_posted(root); });
        copy(data, steps_.letter_of(root).contents(bytes), bytes);
      }
      steps_.finish_step();
      return;
    }
    for (std::size_t at = 0, slice = pipeline_slice(bytes, 4); at < bytes; at += slice) {
      const std::size_t length = std::min(slice, bytes - at);
      std::byte* area = steps_.take_area(me_ == root);
      if (me_ != root) steps_.await_rank(root, steps_.last() + 1);
      me_ == root ? copy(area, data + at, length) : copy(data + at, area, length, is_streamed(bytes));
      steps_.finish_step();
    }
    finish_streaming();
  }

 private:
  struct part {
    std::size_t at;
    std::size_t bytes;
  };

  static void copy(std::byte* to, in_bytes from, std::size_t bytes, bool streams = false) {
    if (to == from || bytes == 0) return;
    streams ? stream_copy(to, from, bytes) : void(std::memcpy(to, from, bytes));
  }

  /// The first lines, after which the CPU's own prefetcher takes over.
  static void prefetch(in_bytes data, std::size_t bytes) {
    for (std::size_t at = 0; at < std::min<std::size_t>(bytes, 256); at += 64) __builtin_prefetch(data + at);
  }

  /// Each rank starts with another peer, so that they do not all read from one cache at once.
  template <std::invocable<std::size_t> F>
  void for_each_peer(F f) const {
    for (std::size_t peer = me_ + 1; peer < n_; ++peer) f(peer);
    for (std::size_t peer = 0; peer < me_; ++peer) f(peer);
  }

  [[nodiscard]] bool is_one_shot(std::size_t bytes) const {
    return bytes <= 64 || (bytes <= letter::capacity && bytes * (n_ - 1) <= limits_.one_shot);
  }

  [[nodiscard]] bool is_staged(std::size_t bytes) const {
    return bytes <= std::min(limits_.staged * n_, segment_of_rank::area_bytes);
  }
  [[nodiscard]] bool is_streamed(std::size_t bytes) const { return bytes * n_ >= limits_.streamed; }

  /// A rank's share of a vector, in whole cache lines.
  [[nodiscard]] auto shares_of(std::size_t bytes) const {
    return [bytes, each = round_up(divide_up(bytes, n_), 64)](std::size_t rank) {
      const std::size_t at = std::min(rank * each, bytes);
      return part{at, std::min(each, bytes - at)};
    };
  }

  /// Equal rounds, so that no short one is left at the end.
  [[nodiscard]] std::size_t round_bytes(std::size_t bytes) const {
    return round_up(divide_up(bytes, divide_up(bytes, limits_.slice * n_)), 64 * n_);
  }

  [[nodiscard]] std::size_t pipeline_slice(std::size_t bytes, std::size_t stages) const {
    return std::min(std::max<std::size_t>(round_up(bytes / stages, 64), 4_KiB), limits_.slice);
  }

  void post(in_bytes data, std::size_t bytes) {
    steps_.open_letters(true);
    copy(steps_.letter_of(me_).contents(bytes), data, bytes);
    steps_.post_letter();
  }

  /// Folds one part of everyone's letter of `length` bytes.
  void fold_letters(in_bytes in, std::byte* out, part wanted, std::size_t length, fold_function fold) {
    for (std::size_t rank = 0; rank < n_; ++rank)
      sources_[rank] = (rank == me_ ? in : steps_.letter_of(rank).contents(length)) + wanted.at;
    steps_.await_all_letters();
    fold(out, sources_, wanted.bytes);
    steps_.finish_step();
  }

  /// Shows all of the input but this rank's part, and folds that part of everyone's into `out`, or with none
  /// into the gap.
  void stage_and_fold(in_bytes in, std::size_t bytes, part mine, std::byte* out, fold_function fold,
                      step steps) {
    steps_.take_row(steps, me_);
    std::byte* area = steps_.area_of(me_);
    const std::size_t end = mine.at + mine.bytes;
    copy(area, in, mine.at);
    copy(area + end, in + end, bytes - end);
    steps_.finish_step();
    for (std::size_t rank = 0; rank < n_; ++rank)
      sources_[rank] = (rank == me_ ? in : steps_.area_of(rank)) + mine.at;
    steps_.await_all(steps_.last());
    fold(out == nullptr ? area + mine.at : out, sources_, mine.bytes);
    steps_.finish_step();
  }

  void fold_staged(in_bytes in, std::byte* out, std::size_t bytes, fold_function fold) {
    const auto share = shares_of(bytes);
    stage_and_fold(in, bytes, share(me_), nullptr, fold, 3);
    const auto result_of = [&](std::size_t rank) { return steps_.area_of(rank) + share(rank).at; };
    copy(out + share(me_).at, result_of(me_), share(me_).bytes);
    steps_.await_all(steps_.last());
    for_each_peer([&](std::size_t peer) { prefetch(result_of(peer), share(peer).bytes); });
    for_each_peer([&](std::size_t peer) { copy(out + share(peer).at, result_of(peer), share(peer).bytes); });
    steps_.finish_step();
  }

  /// Each part's sum stays in its owner's area while the ranks add to it in turn, so an input is read once
  /// and never staged. The owner comes last, and leaves the result in `out`, or with none in the area.
  template <std::invocable<std::size_t> Parts>
  void fold_round(in_bytes in, Parts part_of, std::byte* out, fold_function fold) {
    const std::size_t previous = (me_ + n_ - 1) % n_;
    steps_.take_row(n_ + (out == nullptr ? 1 : 0), previous);
    copy(steps_.area_of(previous), in + part_of(previous).at, part_of(previous).bytes);
    steps_.finish_step();
    for (std::size_t turn = 2; turn <= n_; ++turn) {
      const std::size_t owner = (me_ + n_ - turn) % n_;
      std::byte* sum = steps_.area_of(owner);
      const std::array<in_bytes, 2> both{sum, in + part_of(owner).at};
      prefetch(both[1], part_of(owner).bytes);
      steps_.await_rank(previous, steps_.last());
      fold(owner == me_ && out != nullptr ? out : sum, both, part_of(owner).bytes);
      steps_.finish_step();
    }
  }

  /// Copies out what the peers have in their areas by the end of the last step.
  template <std::invocable<std::size_t> Parts>
  void gather(std::byte* out, Parts part_of, bool streams) {
    for_each_peer([&](std::size_t peer) {
      steps_.await_rank(peer, steps_.last());
      copy(out + part_of(peer).at, steps_.area_of(peer), part_of(peer).bytes, streams);
    });
    steps_.finish_step();
  }

  void fold_round_and_gather(in_bytes in, std::byte* out, std::size_t bytes, fold_function fold,
                             bool streams) {
    const auto share = shares_of(bytes);
    fold_round(in, share, nullptr, fold);
    copy(out + share(me_).at, steps_.area_of(me_), share(me_).bytes, streams);
    gather(out, share, streams);
  }

  /// Each slice's sum passes from the rank after the root, round the ring, to the root.
  void fold_along_chain(in_bytes in, std::byte* out, std::size_t bytes, std::size_t root,
                        fold_function fold) {
    const std::size_t previous = (me_ + n_ - 1) % n_;
    for (std::size_t at = 0, slice = pipeline_slice(bytes, 2 * n_); at < bytes; at += slice) {
      const std::size_t length = std::min(slice, bytes - at);
      std::byte* sum = steps_.take_area(previous == root);
      if (previous == root) {
        copy(sum, in + at, length);
      } else {
        steps_.await_rank(previous, steps_.last() + 1);
        fold(me_ == root ? out + at : sum, std::array<in_bytes, 2>{sum, in + at}, length);
      }
      steps_.finish_step();
    }
  }

  step_keeper steps_;
  std::size_t me_;
  std::size_t n_;
  shm_limits limits_;
  std::vector<in_bytes> sources_;
};

}  // namespace collbench::detail
