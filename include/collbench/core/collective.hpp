// The Collective policy: a specification that communicates nothing.
#pragma once

#include <algorithm>
#include <array>
#include <collbench/core/fused.hpp>
#include <collbench/core/shape.hpp>
#include <collbench/core/view.hpp>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

namespace collbench {

namespace detail {
/// Hides a concept from static_assert, which would otherwise follow its sentence with a page of notes.
template <bool Satisfied>
inline constexpr bool holds = Satisfied;

struct collective_base {};
}  // namespace detail

/// One rank's buffers, in elements. In place they share one buffer, at the two offsets.
struct layout {
  std::size_t in = 0;
  std::size_t out = 0;
  std::size_t in_at = 0;
  std::size_t out_at = 0;
};

/// The next `count` elements of an output: the inputs of `ranks` ranks, counted from `first_rank`,
/// reduced from input index `from` on. With one rank it is a copy.
struct piece {
  std::size_t count = 0;
  int first_rank = 0;
  int ranks = 1;
  std::size_t from = 0;
};

/// What has a block of its own length, where blocks are uneven.
enum class block_for : std::uint8_t { pair, rank, neighbour };

/// all_reduce<float> sums; all_reduce<> takes both its type and its operator from the command line.
template <class T>
using default_operator = std::conditional_t<std::same_as<T, any_type>, op::any, op::sum>;

/// What a collective inherits, and overrides where it differs.
template <class T, class Op = op::none>
struct collective_defaults : detail::collective_base {
  static_assert(detail::holds<element<T>>,
                "collbench: the element type must be an integer of 8 to 64 bits, float, double, f16, bf16, "
                "f8e4m3, f8e5m2 or any_type");
  static_assert(detail::holds<reduction_operator<Op>>,
                "collbench: the operator must be op::sum, op::prod, op::min, op::max, op::avg or op::any");
  using element_type = std::conditional_t<element<T>, T, any_type>;
  using operator_type = std::conditional_t<reduction_operator<Op>, Op, op::any>;

  static constexpr bool rooted = false;
  static constexpr bool block_per_rank = false;  ///< A size covers `ranks` blocks of `count` elements.
  static constexpr bool uneven = false;          ///< Blocks follow the shape's traffic.
  static constexpr block_for division = block_for::pair;
  static constexpr bool has_in_place = true;
  static constexpr bool carries_data = true;  ///< Without data, the check is that no rank leaves early.
  static constexpr int min_ranks = 1;
  static constexpr int legs = 1;               ///< A call's time is divided by this.
  static constexpr std::size_t row_width = 1;  ///< `count` is a multiple of it.

  // Only a collective with a reference function has any.
  static constexpr std::array<operand, 0> operands{};
  static constexpr std::array<further_output, 0> further_outputs{};

  static double bus_factor(int /*ranks*/) { return 1; }

  /// Whether a call in place leaves its input as it was, so that another can follow on the same buffer.
  static bool repeats_in_place(int /*ranks*/) { return false; }
};

namespace detail {
template <class C>
concept has_reference = requires(shape s, int rank, const reference_call& a) { C::reference(s, rank, a); };

/// Pieces cannot describe further buffers. Nor may they stand in for a `reference` that does not fit.
template <class C>
concept has_pieces = requires(shape s, int rank) {
  { C::expected(s, rank) } -> std::same_as<std::vector<piece>>;
  requires(C::operands.empty() && C::further_outputs.empty() && !requires { &C::reference; });
};
}  // namespace detail

template <class C>
concept collective = std::derived_from<C, detail::collective_base> && requires(shape s, int rank) {
  { C::name } -> std::convertible_to<std::string_view>;
  { C::buffers(s, rank) } -> std::same_as<layout>;
  requires(C::row_width > 0);
  requires detail::has_reference<C> || detail::has_pieces<C>;
};

/// How one rank's buffer is divided among its peers, in elements, as MPI_Alltoallv takes it.
struct partition {
  std::vector<int> counts;
  std::vector<int> offsets;
  std::vector<int> peers;  ///< Whose each block is. Only among neighbours does that differ from its index.

  template <class T>
  [[nodiscard]] view<T> block(view<T> all, int number) const {
    const auto index = static_cast<std::size_t>(number);
    return all.slice(static_cast<std::size_t>(offsets[index]), static_cast<std::size_t>(counts[index]));
  }
};

struct partitions {
  partition in;
  partition out;

  partitions() = default;
  partitions(const shape& s, int rank, block_for division = block_for::pair) {
    // Open MPI refuses a null array even from a rank without neighbours.
    for (partition* p : {&in, &out}) {
      for (std::vector<int>* numbers : {&p->counts, &p->offsets, &p->peers}) numbers->reserve(1);
    }
    const auto append = [](partition& p, int peer, std::size_t count) {
      p.peers.push_back(peer);
      p.offsets.push_back(p.counts.empty() ? 0 : p.offsets.back() + p.counts.back());
      p.counts.push_back(static_cast<int>(count));
    };
    const bool all = division != block_for::neighbour;
    for (int peer = 0; peer < s.ranks; ++peer) {
      if (all || s.connects(rank, peer)) append(in, peer, s.sent(rank, peer));
      if (all || s.connects(peer, rank))
        append(out, peer, division == block_for::rank ? s.block_of(peer) : s.sent(peer, rank));
    }
  }
};

/// One rank's arguments to one call.
template <collective C>
struct call {
  using element_type = typename C::element_type;

  view<const element_type> in{};
  view<element_type> out{};
  view<element_type> scratch{};
  std::size_t count = 0;
  int root = 0;
  reduction op = reduction::none;
  bool in_place = false;
  std::array<view<const element_type>, C::operands.size()> operands{};
  std::array<view<element_type>, C::further_outputs.size()> further_outputs{};
  const partitions* blocks = nullptr;  ///< Only where they are uneven.
};

namespace detail {

/// Whatever its type and operator. A name would not do, since a user's collective may have a built-in one's.
template <class C, template <class...> class Family>
inline constexpr bool is_a = false;

template <template <class...> class Family, class... Arguments>
inline constexpr bool is_a<Family<Arguments...>, Family> = true;

/// The share of `ranks` blocks that belongs to other ranks.
inline double others_share(int ranks) { return static_cast<double>(ranks - 1) / ranks; }

inline double share_of(std::size_t part, std::size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// The base of a collective whose larger buffer has a block of its own length for each rank.
template <class T, class Op = op::none>
struct with_uneven_ranks : collective_defaults<T, Op> {
  static constexpr bool block_per_rank = true;
  static constexpr bool uneven = true;
  static constexpr block_for division = block_for::rank;

  static double bus_factor(int ranks) { return others_share(ranks); }

  /// The rank with the smallest block moves the most: all the other blocks.
  static double bus_factor(const shape& s) {
    const std::size_t all = s.start_of(s.ranks);
    std::size_t smallest = all;
    for (int rank = 0; rank < s.ranks; ++rank) smallest = std::min(smallest, s.block_of(rank));
    return share_of(all - smallest, all);
  }
};

/// One block from each rank in turn, all taken from the same place in the inputs.
inline std::vector<piece> block_from_each_rank(const shape& s, std::size_t from = 0) {
  std::vector<piece> pieces;
  pieces.reserve(static_cast<std::size_t>(s.ranks));
  for (int rank = 0; rank < s.ranks; ++rank)
    pieces.push_back({.count = s.count, .first_rank = rank, .from = from});
  return pieces;
}

}  // namespace detail
}  // namespace collbench
