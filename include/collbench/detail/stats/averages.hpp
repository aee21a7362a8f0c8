// Whether one series of times is slower than another on average, which their medians need not tell.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace collbench::detail::stats {

enum class evidence : std::uint8_t { none, slight, strong, proof };

/// The sum of the differences over the root of the sum of their squares, with none counted beyond `limit`.
/// If each is as likely to have one sign as the other, this exceeds x with a probability of at most
/// exp(-x²/2), however heavy their tails (Efron, 1969). So interruptions that hit both series prove nothing.
inline double self_normalised_sum(std::span<const double> differences, double limit) {
  double sum = 0;
  double squares = 0;
  for (const double difference : differences) {
    const double counted = std::clamp(difference, -limit, limit);
    sum += counted;
    squares += counted * counted;
  }
  return squares > 0 ? sum / std::sqrt(squares) : 0;
}

/// That the mean of `slow` exceeds `margin` times the mean of `fast`, over the rounds that both have. A
/// proof is wrong with a probability of at most `risk`, over all the looks that sampling takes.
inline evidence slower_on_average(std::span<const double> slow, std::span<const double> fast, double margin,
                                  double risk) {
  std::vector<double> differences(std::min(slow.size(), fast.size()));
  std::vector<double> sizes(differences.size());
  for (std::size_t i = 0; i < differences.size(); ++i) {
    differences[i] = slow[i] - margin * fast[i];
    sizes[i] = std::abs(differences[i]);
  }
  const double whole = self_normalised_sum(differences, HUGE_VAL);
  // A few long interruptions would otherwise drown many costs that recur.
  constexpr std::size_t few = 3;
  double capped = 0;
  if (sizes.size() > few) {
    std::nth_element(sizes.begin(), sizes.begin() + few, sizes.end(), std::greater{});
    capped = self_normalised_sum(differences, sizes[few]);
  }
  // Two sums, and blocks that grow by a quarter each.
  constexpr double looks = 2 * 50;
  const double strength = std::max(whole, capped);
  if (whole > 0 && strength > std::sqrt(2 * std::log(looks / risk))) return evidence::proof;
  return strength > 2 ? evidence::strong : whole > 0 ? evidence::slight : evidence::none;
}

}  // namespace collbench::detail::stats
