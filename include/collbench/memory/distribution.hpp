// The random values of --inputs, written once for the host and for kernels. A value is a hash of its stream
// and its index. No product is ever added to, so compilers that fuse the two give the same bits.
#pragma once

#include <bit>
#include <collbench/detail/util/hash.hpp>
#include <cstddef>
#include <cstdint>

namespace collbench::detail {

/// From 0 up to 1, out of the upper 53 bits.
constexpr double unit_interval(std::uint64_t bits) {
  return static_cast<double>(static_cast<std::int64_t>(bits >> 11U)) * 0x1p-53;
}

/// Magnitudes of the standard normal distribution in fixed point, by the probability of exceeding them. That
/// probability doubles every `cells` entries, and ends at 1.
struct normal_table {
  static constexpr unsigned octaves = 40;
  static constexpr unsigned cell_bits = 6;
  static constexpr std::size_t cells = 1U << cell_bits;
  static constexpr std::size_t size = octaves * cells + 1;
  static constexpr double unit = 0x1p-28;

  const std::uint32_t* magnitudes = nullptr;

  /// Interpolating is several times as fast as std::normal_distribution, and the same everywhere.
  [[nodiscard]] constexpr double value(std::uint64_t bits) const {
    // The probability's exponent and first digits are the index. nvcc gets std::countl_zero wrong in kernels.
    constexpr double least = 1.0 / (std::uint64_t{1} << octaves);
    const double probability = unit_interval(bits);
    const std::uint64_t place = std::bit_cast<std::uint64_t>(probability < least ? least : probability) -
                                std::bit_cast<std::uint64_t>(least);
    const std::uint32_t* const cell = magnitudes + (place >> (52 - cell_bits));
    const std::uint64_t within = place << (12 + cell_bits) >> 33U;
    const auto magnitude =
        static_cast<std::int64_t>((std::uint64_t{cell[0]} << 31U) - within * (cell[0] - cell[1]));
    return static_cast<double>(bits % 2 == 0 ? -magnitude : magnitude) * (unit * 0x1p-31);
  }
};

struct distribution {
  normal_table normal{};  ///< Without magnitudes, the values are uniform from 0 to 1 before they are moved.
  double offset = 0;      ///< Is added before the scaling.
  double scale = 1;
  double density = 1;  ///< The share of the values that are not made 0.

  static constexpr std::uint64_t key_of(std::uint64_t seed, int rank, int operand) {
    return mix(mix(seed, static_cast<std::uint64_t>(rank)), static_cast<std::uint64_t>(operand));
  }

  [[nodiscard]] constexpr double value(std::uint64_t key, std::size_t index) const {
    const std::uint64_t bits = mix(key, index);
    if (density < 1 && unit_interval(mix(bits, 0)) >= density) return 0;
    return ((normal.magnitudes != nullptr ? normal.value(bits) : unit_interval(bits)) + offset) * scale;
  }
};

}  // namespace collbench::detail
