// An MSCCL schedule as its file states it: blocks of steps on each rank.
#pragma once

#include <collbench/collective/all.hpp>
#include <collbench/detail/util/error.hpp>
#include <collbench/detail/util/text.hpp>
#include <limits>

namespace collbench::detail::schedule {

/// For an index that names nothing. The files write -1.
inline constexpr std::size_t none = std::numeric_limits<std::size_t>::max();

/// What the built-in collective says of itself, without its type.
struct collective_kind {
  std::string_view name;
  bool reduces;
  bool rooted;
  bool block_per_rank;
  layout (*buffers)(shape, int);
  std::vector<piece> (*expected)(shape, int);
};

template <collective... Cs>
constexpr std::array<collective_kind, sizeof...(Cs)> kinds_of(collective_list<Cs...> /*collectives*/) {
  return {collective_kind{Cs::name, !std::same_as<typename Cs::operator_type, op::none>, Cs::rooted,
                          Cs::block_per_rank, Cs::buffers, Cs::expected}...};
}

using served_collectives =
    collective_list<all_reduce<>, all_gather<>, reduce_scatter<>, all_to_all<>, broadcast<>, reduce<>>;

inline constexpr auto collective_kinds = kinds_of(served_collectives{});

enum class buffer : std::uint8_t { input, output, scratch };

inline constexpr std::array<std::string_view, 3> buffer_names{"input", "output", "scratch"};

/// Where a run of chunks starts.
struct chunk_ref {
  buffer in = buffer::input;
  std::size_t chunk = 0;

  bool operator==(const chunk_ref&) const = default;
};

/// A step takes a message or its source, or reduces both. Without a message, it reduces with its target.
struct step_kind {
  std::string_view name;
  bool receives = false;
  bool reads = false;
  bool reduces = false;
  bool writes = false;
  bool sends = false;
};

inline constexpr std::array<step_kind, 9> step_kinds{{
    {.name = "nop"},
    {.name = "s", .reads = true, .sends = true},
    {.name = "r", .receives = true, .writes = true},
    {.name = "rcs", .receives = true, .writes = true, .sends = true},
    {.name = "rrc", .receives = true, .reads = true, .reduces = true, .writes = true},
    {.name = "rrs", .receives = true, .reads = true, .reduces = true, .sends = true},
    {.name = "rrcs", .receives = true, .reads = true, .reduces = true, .writes = true, .sends = true},
    {.name = "cpy", .reads = true, .writes = true},
    {.name = "re", .reads = true, .reduces = true, .writes = true},
}};

struct step {
  const step_kind* kind = step_kinds.data();
  chunk_ref source{};
  chunk_ref target{};
  std::size_t count = 0;
  std::size_t awaited_block = none;  ///< By its id on the same rank.
  std::size_t awaited_step = none;   ///< By its place in that block.
  bool publishes = false;            ///< Other blocks see that it has finished.
  std::size_t block = 0;             ///< Its own, in program::blocks.
  std::size_t line = 0;
};

struct block {
  std::size_t rank = 0;
  std::size_t id = 0;
  std::size_t sends_to = none;
  std::size_t receives_from = none;
  std::size_t channel = 0;
  std::size_t first = 0;  ///< Its steps, in program::steps.
  std::size_t end = 0;
};

struct rank_part {
  std::size_t scratch_chunks = 0;
  std::vector<std::size_t> blocks{};  ///< For each id, its place in program::blocks.
};

/// The calls that a schedule is for.
struct scope {
  const collective_kind* collective = nullptr;
  std::size_t ranks = 0;
  std::size_t chunks = 0;  ///< Of the larger of input and output.
  std::vector<placement> placements{};
  std::size_t least_bytes = 0;
  std::size_t most_bytes = none;

  /// The call whose elements are the chunks.
  [[nodiscard]] shape in_chunks(std::size_t root) const {
    return {.count = collective->block_per_rank ? chunks / ranks : chunks,
            .ranks = static_cast<int>(ranks),
            .root = static_cast<int>(root)};
  }
};

struct program : scope {
  std::vector<rank_part> parts{};
  std::vector<block> blocks{};
  std::vector<step> steps{};

  [[nodiscard]] const block& block_of(std::size_t s) const { return blocks[steps[s].block]; }

  /// The step before it in its block, or none.
  [[nodiscard]] std::size_t before(std::size_t s) const { return s == block_of(s).first ? none : s - 1; }

  [[nodiscard]] std::string step_name(std::size_t s) const {
    const block& b = block_of(s);
    return concat("rank ", b.rank, " block ", b.id, " step ", s - b.first, " (", steps[s].kind->name,
                  ", line ", steps[s].line, ")");
  }
};

inline std::string_view placement_words(placement place) {
  return place == placement::in ? "in place" : "out of place";
}

}  // namespace collbench::detail::schedule
