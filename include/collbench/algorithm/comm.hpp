// The portable layer: what an algorithm may do on any transport.
#pragma once

#include <array>
#include <collbench/algorithm/recorder.hpp>
#include <collbench/core/group.hpp>
#include <collbench/core/transport.hpp>
#include <collbench/core/view.hpp>
#include <collbench/memory/allocator.hpp>
#include <span>
#include <type_traits>

namespace collbench {

/// A peer for a transfer that is to be left out, as at the edge of a tree.
inline constexpr int nobody = -1;

template <class T>
transfer to(int peer, view<T> data) {
  // A transfer has one pointer for both directions; transports only read from a send's.
  return {.sends = true,
          .peer = peer,
          .data = const_cast<std::remove_const_t<T>*>(static_cast<const T*>(data.data())),
          .bytes = data.bytes()};
}

template <element T>
transfer from(int peer, view<T> data) {
  return {.sends = false, .peer = peer, .data = data.data(), .bytes = data.bytes()};
}

/// Bytes of the algorithm's own making. They must lie in memory that the transport can reach.
template <class T, std::size_t Extent>
  requires std::is_trivially_copyable_v<T>
transfer to(int peer, std::span<T, Extent> data) {
  return {.sends = true,
          .peer = peer,
          .data = const_cast<std::remove_const_t<T>*>(data.data()),
          .bytes = data.size_bytes()};
}

template <class T, std::size_t Extent>
  requires(std::is_trivially_copyable_v<T> && !std::is_const_v<T>)
transfer from(int peer, std::span<T, Extent> data) {
  return {.sends = false, .peer = peer, .data = data.data(), .bytes = data.size_bytes()};
}

namespace detail {
[[noreturn, gnu::cold, gnu::noinline]] inline void throw_unequal(std::string_view what, std::size_t a,
                                                                 std::size_t b) {
  throw error(concat(what, " was given views of ", a, " and ", b, " elements"));
}
[[noreturn, gnu::cold, gnu::noinline]] inline void throw_no_such_peer(int peer, int ranks) {
  throw error(concat("exchange was given rank ", peer, " in a group of ", ranks));
}
[[noreturn, gnu::cold, gnu::noinline]] inline void throw_bad_subset() {
  throw error("a subset is taken of the whole group, and includes the rank that takes it");
}

}  // namespace detail

/// Steps take effect in order, but need not be complete when they return: on a GPU they are only queued.
template <transport X>
class comm {
 public:
  comm(X& link, const collbench::group& ranks, reduction op,
       detail::call_recorder& recorder = detail::call_recorder::unread(), detail::allocator_ref supplier = {})
      : link_(&link),
        group_(&ranks),
        recorder_(&recorder),
        rank_(ranks.rank()),
        size_(ranks.size()),
        op_(op),
        supplier_(supplier) {}

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  /// The rank that lies `steps` further round the ring; `steps` may be negative.
  [[nodiscard]] int around(int steps) const { return ((rank_ + steps) % size_ + size_) % size_; }

  [[nodiscard]] location where(int rank) const { return group_->where(in_group(rank)); }

  /// The same among some of its ranks, which include this one and are numbered as listed. The list must
  /// outlive the result, whose link(), backend() and group() are still those of the whole group.
  [[nodiscard]] comm subset(std::span<const int> ranks) const {
    comm part = *this;
    part.members_ = ranks.data();
    part.size_ = static_cast<int>(ranks.size());
    part.rank_ = static_cast<int>(std::find(ranks.begin(), ranks.end(), rank_) - ranks.begin());
    if (members_ != nullptr || part.rank_ == part.size_) detail::throw_bad_subset();
    return part;
  }

  [[nodiscard]] X& link() const { return *link_; }
  [[nodiscard]] auto backend() const { return link_->backend(); }
  /// For `prepare`: the means to swap addresses and handles.
  [[nodiscard]] const collbench::group& group() const { return *group_; }

  /// The allocator that the algorithm, or else its transport, names in `buffers_from`.
  template <buffer_allocator A>
  [[nodiscard]] A& allocator() const {
    return supplier_.as<A>();
  }

  /// Adds to a counter. A row has its mean for a timed call, on the rank where that is largest.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  void count(std::string_view name, Number value) {
    const std::size_t index = recorder_->index_of(name, false);
    recorder_->counters[index].value += static_cast<double>(value);
  }

  /// Times the scope that holds the result, on the host's clock.
  [[nodiscard]] detail::phase_scope phase(std::string_view name) { return {*recorder_, name}; }

  /// One step whose transfers progress together. Empty ones, and those with `nobody`, are left out.
  template <std::same_as<transfer>... Transfers>
    requires point_to_point<X>
  void exchange(Transfers... transfers) {
    std::array<transfer, sizeof...(Transfers)> step{transfers...};
    exchange(std::span<transfer>(step));
  }

  /// The same for any number of transfers. It may reorder the span's contents.
  void exchange(std::span<transfer> step)
    requires point_to_point<X>
  {
    std::size_t kept = 0;
    for (const transfer& t : step) {
      if (t.bytes == 0 || t.peer == nobody) continue;
      if (t.peer < 0 || t.peer >= size_) detail::throw_no_such_peer(t.peer, size_);
      step[kept] = t;
      step[kept++].peer = in_group(t.peer);
    }
    if (kept == 0) return;
    const std::span<const transfer> transfers = step.first(kept);
    const detail::span_scope noted(*recorder_, a_step, "exchange", 0, transfers);
    link_->exchange(transfers);
  }

  /// Does nothing when both are the same memory, as they are in place. They may not overlap otherwise.
  template <element T>
  void copy(view<T> out, std::type_identity_t<view<const T>> in) {
    if (out.size() != in.size()) detail::throw_unequal("copy", out.size(), in.size());
    if (out.empty() || out.data() == in.data()) return;
    const detail::span_scope noted(*recorder_, a_step, "copy", out.bytes());
    if constexpr (has_stream) {
      X::memory::copy(out.data(), in.data(), out.bytes(), link_->stream());
    } else {
      X::memory::copy(out.data(), in.data(), out.bytes());
    }
  }

  /// out = a op b, element by element. `out` may be `a` or `b`.
  template <reduction_operator Op, element T>
    requires(!std::same_as<Op, op::avg>)
  void reduce(Op /*op*/, view<T> out, std::type_identity_t<view<const T>> a,
              std::type_identity_t<view<const T>> b) {
    if (out.size() != a.size()) detail::throw_unequal("reduce", out.size(), a.size());
    if (out.size() != b.size()) detail::throw_unequal("reduce", out.size(), b.size());
    if (out.empty()) return;
    const detail::span_scope noted(*recorder_, a_step, "reduce", out.bytes());
    if constexpr (has_stream) {
      X::memory::template reduce<T, Op>(out.type(), value_of<Op>(), out.data(), a.data(), b.data(),
                                        out.size(), link_->stream());
    } else {
      X::memory::template reduce<T, Op>(out.type(), value_of<Op>(), out.data(), a.data(), b.data(),
                                        out.size());
    }
  }

  /// into = into op other.
  template <reduction_operator Op, element T>
  void reduce(Op op, view<T> into, std::type_identity_t<view<const T>> other) {
    reduce(op, into, into, other);
  }

 private:
  friend detail::call_recorder& recorder_of(comm& c) { return *c.recorder_; }

  static constexpr bool has_stream = requires(X& x) { x.stream(); };
  static constexpr auto a_step = detail::timeline_span::kind::step;

  [[nodiscard]] int in_group(int rank) const { return members_ == nullptr ? rank : members_[rank]; }

  template <reduction_operator Op>
  [[nodiscard]] reduction value_of() const {
    if constexpr (fixed_operator<Op>) {
      return Op::value;
    } else {
      return op_;
    }
  }

  X* link_;
  const collbench::group* group_;
  detail::call_recorder* recorder_;
  int rank_;
  int size_;
  reduction op_;
  detail::allocator_ref supplier_;
  const int* members_ = nullptr;
};

}  // namespace collbench
