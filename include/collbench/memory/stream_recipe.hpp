// Streams that a device computes for itself, where the host would take longer than the whole benchmark.
#pragma once

#include <collbench/core/reduction.hpp>
#include <collbench/memory/distribution.hpp>
#include <collbench/memory/stream.hpp>
#include <span>

namespace collbench::detail {

/// `length` values from index `from` on, each the reduction of those of `ranks` ranks.
struct stream_recipe {
  enum class part : std::uint8_t { elements, reference, remainders };

  distribution values{};
  std::uint64_t seed = 0;
  narrow_format format{};
  std::size_t width = 0;  ///< Of the type that each rank's values are rounded to.
  reduction op = reduction::none;
  int first_rank = 0;
  int ranks = 1;
  std::size_t from = 0;
  std::size_t length = 0;
  part stores = part::elements;

  [[nodiscard]] constexpr std::size_t bytes() const {
    return length * (stores == part::elements ? width : sizeof(double));
  }
};

struct stream_summary {
  double peak = 0;
  double reach = 0;  ///< No partial result, in any order, is larger in magnitude.
  double squares = 0;

  constexpr void add(const stream_summary& other) {
    peak = larger(peak, other.peak);
    reach = larger(reach, other.reach);
    squares += other.squares;
  }
};

/// A stream that the host holds, or else one to compute.
struct stream_source {
  std::span<const std::byte> stored{};
  stream_recipe recipe{};

  [[nodiscard]] std::size_t bytes() const { return stored.size() + recipe.bytes(); }
};

}  // namespace collbench::detail
