// The distributions of --inputs.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <collbench/detail/registry/input_source.hpp>
#include <numbers>

namespace collbench::detail::validate {

/// The x that a standard normal value exceeds in magnitude with that probability.
inline double normal_magnitude(double probability) {
  // Newton's method on the logarithm, which is concave, from a start above the answer.
  double x = std::sqrt(-2 * std::log(probability));
  for (int step = 0; step < 5; ++step) {
    const double beyond = std::erfc(x / std::numbers::sqrt2);
    x += std::log(beyond / probability) * beyond * std::exp(x * x / 2) * std::sqrt(std::numbers::pi / 2);
  }
  return x;
}

inline normal_table standard_normal() {
  static const auto magnitudes = [] {
    constexpr std::size_t cells = normal_table::cells;
    std::array<std::uint32_t, normal_table::size> all{};
    for (std::size_t i = 0; i + 1 < all.size(); ++i) {
      const double probability = std::ldexp(1 + static_cast<double>(i % cells) / cells,
                                            static_cast<int>(i / cells) - int{normal_table::octaves});
      all[i] = static_cast<std::uint32_t>(normal_magnitude(probability) / normal_table::unit);
    }
    return all;
  }();
  return {magnitudes.data()};
}

inline registry::input_source_ptr random_inputs(std::string name, const distribution& values) {
  const auto fill = [values](const registry::stream_id& id, std::size_t first, std::span<double> into) {
    const distribution local = values;
    const std::uint64_t key = distribution::key_of(id.seed, id.rank, id.operand);
    for (std::size_t i = 0; i < into.size(); ++i) into[i] = local.value(key, first + i);
  };
  return std::make_shared<registry::input_source>(
      registry::input_source{.name = std::move(name), .fill = fill, .random = values});
}

inline registry::input_source_ptr normal_inputs(double sigma) {
  return random_inputs(sigma == 1 ? "normal" : fmt::format("normal:{}", sigma),
                       {.normal = standard_normal(), .scale = sigma});
}

/// `low` is below `high`.
inline registry::input_source_ptr uniform_inputs(double low, double high) {
  return random_inputs(low == -1 && high == 1 ? "uniform" : fmt::format("uniform:{}:{}", low, high),
                       {.offset = low / (high - low), .scale = high - low});
}

/// That share of the values is normal, and the others are zero.
inline registry::input_source_ptr sparse_inputs(double density) {
  return random_inputs(fmt::format("sparse:{}", density), {.normal = standard_normal(), .density = density});
}

inline registry::input_source_ptr zero_inputs() { return random_inputs("zeros", {.density = 0}); }

}  // namespace collbench::detail::validate
