#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <collbench/collbench.hpp>
#include <limits>
#include <vector>

// Up to 128 values as integers, with the factor that took the largest of them to the end of the range.
template <std::signed_integral Integer, std::convertible_to<float> Scale>
struct packed_block {
  static constexpr std::size_t length = 128;

  Scale scale{};
  std::array<Integer, length> values{};

  void encode(collbench::view<const float> from) {
    const std::span in(from.data(), from.size());
    // Without its sign, a float orders as its bits do. Compilers vectorise the maximum of integers.
    auto largest = std::bit_cast<std::int32_t>(1e-30F);
    for (const float x : in) largest = std::max(largest, std::bit_cast<std::int32_t>(x) & INT32_MAX);
    scale = Scale(std::numeric_limits<Integer>::max() / std::bit_cast<float>(largest));
    const float factor = scale;
    Integer* out = values.data();
    for (const float x : in) *out++ = static_cast<Integer>(x * factor + std::copysign(0.5F, x));
  }

  void decode(collbench::view<float> to, bool adds) const {
    const float step = 1 / static_cast<float>(scale);
    const Integer* in = values.data();
    for (float& x : std::span(to.data(), to.size())) x = (adds ? x : 0) + step * static_cast<float>(*in++);
  }
};

// An all-reduce on host memory that sends integers. Each rank sums one chunk, and then shares that sum.
template <std::signed_integral Integer, std::convertible_to<float> Scale = float>
struct quantised {
  using block = packed_block<Integer, Scale>;
  using packet = std::vector<block>;

  std::string_view name = sizeof(Integer) == 1 ? "int8" : "int16";

  static double tolerance(collbench::shape /*s*/) { return sizeof(Integer) == 1 ? 0.02 : 1e-4; }

  struct state {
    std::vector<packet> outgoing;  // By rank, like the next.
    std::vector<packet> incoming;
    std::vector<collbench::transfer> step;
  };

  template <collbench::point_to_point X>
  static state prepare(collbench::comm<X>& /*c*/, collbench::shape s) {
    const auto ranks = static_cast<std::size_t>(s.ranks);
    const std::vector<packet> packets(ranks, packet(s.count / ranks / block::length + 1));
    return {packets, packets, std::vector<collbench::transfer>(2 * ranks)};
  }

  template <collbench::point_to_point X>
  void operator()(collbench::comm<X>& c, collbench::call<collbench::all_reduce<float>> a, state& s) const {
    const int n = c.size();
    const int me = c.rank();
    const auto of = [](std::vector<packet>& all, int rank) -> packet& {
      return all[static_cast<std::size_t>(rank)];
    };
    const auto swap = [&](auto packet_for) {
      const auto timed = c.phase("transfer");
      s.step.clear();
      for (int distance = 1; distance < n; ++distance) {
        const int peer = c.around(distance);
        s.step.push_back(to(peer, bytes_of(packet_for(peer))));
        s.step.push_back(from(peer, bytes_of(of(s.incoming, peer))));
      }
      c.exchange(s.step);
    };
    const collbench::view<float> sum = a.out.chunk(me, n);

    for (int i = 1; i < n; ++i) encode(c, of(s.outgoing, c.around(i)), a.in.chunk(c.around(i), n));
    swap([&](int peer) -> packet& { return of(s.outgoing, peer); });
    c.copy(sum, a.in.chunk(me, n));
    for (int i = 1; i < n; ++i) decode(c, of(s.incoming, c.around(i)), sum, true);

    encode(c, of(s.incoming, me), sum);
    swap([&](int /*peer*/) -> packet& { return of(s.incoming, me); });
    for (int rank = 0; rank < n; ++rank) decode(c, of(s.incoming, rank), a.out.chunk(rank, n), false);
  }

  template <collbench::point_to_point X>
  static void encode(collbench::comm<X>& c, packet& blocks, collbench::view<const float> values) {
    const auto timed = c.phase("encode");
    c.count("blocks", blocks.size());
    for (std::size_t i = 0; i < blocks.size(); ++i) blocks[i].encode(values.piece(i, block::length));
  }

  template <collbench::point_to_point X>
  static void decode(collbench::comm<X>& c, const packet& blocks, collbench::view<float> values, bool adds) {
    const auto timed = c.phase("decode");
    for (std::size_t i = 0; i < blocks.size(); ++i) blocks[i].decode(values.piece(i, block::length), adds);
  }

  static collbench::view<std::uint8_t> bytes_of(packet& blocks) {
    return {blocks.data(), blocks.size() * sizeof(block), collbench::datatype::u8};
  }
};
