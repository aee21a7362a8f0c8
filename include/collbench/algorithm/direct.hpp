// The collectives in which no rank forwards data.
#pragma once

#include <collbench/algorithm/comm.hpp>
#include <collbench/collective/all_to_all_v.hpp>
#include <collbench/collective/gather.hpp>
#include <collbench/collective/neighbour_exchange.hpp>
#include <collbench/collective/ping_pong.hpp>
#include <collbench/collective/scatter.hpp>
#include <collbench/collective/send_recv.hpp>
#include <vector>

namespace collbench {

/// Every block goes straight from its source to its destination.
struct direct {
  static constexpr std::string_view name = "direct";
  static constexpr bool state_serves_smaller_counts = true;

  /// Room for a step with every peer, so that a call allocates nothing.
  template <point_to_point X>
  static std::vector<transfer> prepare(comm<X>& c, shape /*s*/) {
    return std::vector<transfer>(2 * static_cast<std::size_t>(c.size() - 1));
  }

  template <point_to_point X, element T>
  void operator()(comm<X>& c, call<gather<T>> a, std::vector<transfer>& room) const {
    if (c.rank() != a.root) return c.exchange(to(a.root, a.in));
    const std::span step = std::span(room).first(room.size() / 2);
    for (int distance = 1; transfer & t : step) {
      const int peer = c.around(distance++);
      t = from(peer, a.out.chunk(peer, c.size()));
    }
    c.exchange(step);
    c.copy(a.out.chunk(a.root, c.size()), a.in);
  }

  template <point_to_point X, element T>
  void operator()(comm<X>& c, call<scatter<T>> a, std::vector<transfer>& room) const {
    if (c.rank() != a.root) return c.exchange(from(a.root, a.out));
    const std::span step = std::span(room).first(room.size() / 2);
    for (int distance = 1; transfer & t : step) {
      const int peer = c.around(distance++);
      t = to(peer, a.in.chunk(peer, c.size()));
    }
    c.exchange(step);
    c.copy(a.out, a.in.chunk(a.root, c.size()));
  }

  template <point_to_point X, element T>
  void operator()(comm<X>& c, call<all_to_all_v<T>> a, std::vector<transfer>& step) const {
    transfer* next = step.data();
    for (int distance = 1; distance < c.size(); ++distance) {
      *next++ = to(c.around(distance), a.blocks->in.block(a.in, c.around(distance)));
      *next++ = from(c.around(-distance), a.blocks->out.block(a.out, c.around(-distance)));
    }
    c.exchange(step);
    c.copy(a.blocks->out.block(a.out, c.rank()), a.blocks->in.block(a.in, c.rank()));
  }

  template <point_to_point X, element T>
  void operator()(comm<X>& c, call<neighbour_exchange<T>> a, std::vector<transfer>& room) const {
    const auto& [in, out] = *a.blocks;
    view<const T> own_input;
    view<T> own_output;
    std::size_t used = 0;
    for (int index = 0; const int peer : in.peers) {
      const view<const T> block = in.block(a.in, index++);
      if (peer == c.rank()) own_input = block;
      if (peer != c.rank()) room[used++] = to(peer, block);
    }
    for (int index = 0; const int peer : out.peers) {
      const view<T> block = out.block(a.out, index++);
      if (peer == c.rank()) own_output = block;
      if (peer != c.rank()) room[used++] = from(peer, block);
    }
    c.exchange(std::span(room).first(used));
    c.copy(own_output, own_input);
  }

  template <point_to_point X, element T>
  void operator()(comm<X>& c, call<send_recv<T>> a) const {
    if (c.size() == 1) return c.copy(a.out, a.in);
    c.exchange(to(c.around(1), a.in), from(c.around(-1), a.out));
  }

  template <point_to_point X, element T>
  void operator()(comm<X>& c, call<ping_pong<T>> a) const {
    if (c.rank() == 0) c.exchange(to(1, a.in));
    if (c.rank() < 2) c.exchange(from(1 - c.rank(), a.out));
    if (c.rank() == 1) c.exchange(to(0, a.out));
  }
};

}  // namespace collbench
