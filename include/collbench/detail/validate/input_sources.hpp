// The distributions of --inputs. A value is a hash of the seed, the rank and its index, so it needs no state.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <collbench/detail/registry/input_source.hpp>
#include <collbench/detail/util/hash.hpp>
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

/// From 0 up to 1, out of the upper 53 bits.
inline double unit_interval(std::uint64_t bits) {
  return static_cast<double>(static_cast<std::int64_t>(bits >> 11U)) * 0x1p-53;
}

/// Turns random bits into a standard normal value, by interpolating between quantiles. That is several times
/// as fast as std::normal_distribution, and the same with every standard library.
class normal_quantiles {
 public:
  normal_quantiles() {
    for (std::size_t i = 1; i <= cells; ++i)
      magnitudes_[i] = normal_magnitude(static_cast<double>(i) / cells);
  }

  double operator()(std::uint64_t bits) const {
    const std::size_t cell = bits >> (64 - cell_bits);
    const double within = unit_interval(bits << cell_bits);
    const double magnitude = cell == 0
                                 ? normal_magnitude((1 - within) / cells)
                                 : magnitudes_[cell] + within * (magnitudes_[cell + 1] - magnitudes_[cell]);
    return magnitude * static_cast<double>(static_cast<int>(bits % 2) * 2 - 1);
  }

 private:
  static constexpr unsigned cell_bits = 12;
  static constexpr std::size_t cells = 1U << cell_bits;

  std::array<double, cells + 1> magnitudes_{};
};

inline const normal_quantiles& standard_normal() {
  static const normal_quantiles table;
  return table;
}

template <std::invocable<std::uint64_t> F>
registry::input_source_ptr random_inputs(std::string name, F value_from_bits) {
  const auto fill = [value_from_bits](const registry::stream_id& id, std::size_t first,
                                      std::span<double> into) {
    const F local = value_from_bits;
    const std::uint64_t key =
        mix(mix(id.seed, static_cast<std::uint64_t>(id.rank)), static_cast<std::uint64_t>(id.operand));
    for (std::size_t i = 0; i < into.size(); ++i) into[i] = local(mix(key, first + i));
  };
  return std::make_shared<registry::input_source>(registry::input_source{std::move(name), fill});
}

inline registry::input_source_ptr normal_inputs(double sigma) {
  return random_inputs(
      sigma == 1 ? "normal" : fmt::format("normal:{}", sigma),
      [sigma, normal = &standard_normal()](std::uint64_t bits) { return sigma * (*normal)(bits); });
}

inline registry::input_source_ptr uniform_inputs(double low, double high) {
  return random_inputs(low == -1 && high == 1 ? "uniform" : fmt::format("uniform:{}:{}", low, high),
                       [low, high](std::uint64_t bits) { return low + (high - low) * unit_interval(bits); });
}

/// That share of the values is normal, and the others are zero.
inline registry::input_source_ptr sparse_inputs(double density) {
  return random_inputs(fmt::format("sparse:{}", density),
                       [density, normal = &standard_normal()](std::uint64_t bits) {
                         return unit_interval(bits) < density ? (*normal)(mix(bits, 0)) : 0;
                       });
}

inline registry::input_source_ptr zero_inputs() {
  return random_inputs("zeros", [](std::uint64_t) { return 0.0; });
}

}  // namespace collbench::detail::validate
