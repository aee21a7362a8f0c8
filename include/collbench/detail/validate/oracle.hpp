// Inputs that reduce exactly in any order, and what they reduce to. Pure: no ranks are needed.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <collbench/core/datatype.hpp>
#include <collbench/core/reduction.hpp>
#include <collbench/detail/util/hash.hpp>
#include <collbench/detail/validate/encoding.hpp>
#include <collbench/memory/arithmetic.hpp>
#include <collbench/memory/pattern.hpp>
#include <cstdint>
#include <vector>

namespace collbench::detail::validate {

/// No partial result, in any order, leaves the whole numbers that the type holds exactly. Where a narrow
/// type has no room for a share from every rank, a window of ranks that moves with the index contributes
/// and the others hold the operator's neutral element.
///
/// Floats are such whole numbers times a power of two that changes with the index. It covers the type's
/// range as far as every partial result stays finite and normal, so neither saturation nor flushing matters.
///
/// A library may average floats by multiplying with a rounded 1/ranks, before or after the sum. Unless that
/// is exact, one rank contributes a power of two, which every such method turns into the same bits.
class oracle {
 public:
  /// `op` is not `none`.
  oracle(datatype type, reduction op, int ranks)
      : type_(type),
        op_(op == reduction::avg ? reduction::sum : op),
        ranks_(static_cast<std::uint64_t>(ranks)),
        averages_(op == reduction::avg),
        largest_(~std::uint64_t{0} >> (64 - info(type).exact_bits)),
        contributors_(std::min(ranks_, op_ == reduction::prod
                                           ? static_cast<std::uint64_t>(std::log2(largest_) / std::log2(3))
                                           : std::max<std::uint64_t>(largest_ / 4, 2))),
        limit_(op_ == reduction::prod ? largest_factor() : largest_ / contributors_) {}

  [[nodiscard]] whole_number input(int rank, std::size_t index) const {
    const std::uint64_t shared = mix(0, index);
    const std::uint64_t own = mix(shared, static_cast<std::uint64_t>(rank));
    const std::uint64_t turn = turn_of(rank, shared);
    if (op_ == reduction::min || op_ == reduction::max) {
      // The rank whose turn it is holds the extreme, so that leaving out any one rank shows. The end of
      // the range is left to the poison.
      const std::uint64_t range = info(type_).is_signed ? 2 * largest_ : largest_;
      const std::uint64_t extreme = 1 + shared % (range - 1);
      const std::uint64_t height = turn == 0 ? extreme : own % extreme;
      return whole_number{op_ == reduction::max ? height : range - height} - (range - largest_);
    }
    if (averages_ && info(type_).is_float && !std::has_single_bit(ranks_)) {
      const std::int64_t power = std::int64_t{1} << (own >> 1U) % std::bit_width(largest_);
      return turn != 0 ? 0 : own % 2 == 1 ? -power : power;
    }
    const std::uint64_t neutral = op_ == reduction::prod ? 1 : 0;
    const whole_number magnitude = turn < contributors_ ? neutral + 1 + own % (limit_ - neutral) : neutral;
    return info(type_).is_signed && std::popcount(own) % 2 == 1 ? -magnitude : magnitude;
  }

  [[nodiscard]] whole_number reduced(int first_rank, int ranks, std::size_t index) const {
    whole_number result = input(first_rank, index);
    with_operator(op_, [&]<class Op>(Op) {
      for (int rank = first_rank + 1; rank < first_rank + ranks; ++rank)
        result = combine<Op::value>(result, input(rank, index));
    });
    return result;
  }

  /// The bits of an input, which is the reduction over one rank, or of an output.
  [[nodiscard]] std::uint64_t element(int first_rank, int ranks, std::size_t index) const {
    const whole_number value = reduced(first_rank, ranks, index);
    return encode_quotient(value, averages_ ? ranks : 1, type_, exponent(first_rank, ranks, index));
  }

  /// A pattern's table for the reduction of those ranks' inputs.
  [[nodiscard]] std::vector<std::byte> table(int first_rank, int ranks) const {
    const std::size_t width = info(type_).width;
    std::vector<std::byte> bytes(table_bytes);
    for (std::size_t index = 0; index < table_bytes / width; ++index)
      set_element(bytes, index, width, element(first_rank, ranks, index));
    return bytes;
  }

 private:
  [[nodiscard]] std::uint64_t turn_of(int rank, std::uint64_t shared) const {
    return (static_cast<std::uint64_t>(rank) + (shared >> 32U)) % ranks_;
  }

  /// The power of two in the reduction of those ranks' inputs.
  [[nodiscard]] int exponent(int first_rank, int ranks, std::size_t index) const {
    if (!info(type_).is_float) return 0;
    // In a product, only the rank whose turn it is brings it in.
    const std::uint64_t ranks_before_it = (ranks_ - turn_of(first_rank, mix(0, index))) % ranks_;
    if (op_ == reduction::prod && ranks_before_it >= static_cast<std::uint64_t>(ranks)) return 0;
    const int bias = float_format(type_).bias;
    const int highest = bias + 1 - info(type_).exact_bits;
    const int lowest = std::min(1 - bias + (averages_ ? 64 - std::countl_zero(ranks_ - 1) : 0), highest);
    const int choices = highest - lowest + 1;
    return lowest + static_cast<int>(mix(1, index) % static_cast<std::uint64_t>(choices));
  }

  /// Just short of the root, against pow's rounding; 3 always fits, by the choice of contributors.
  [[nodiscard]] std::uint64_t largest_factor() const {
    const double root = std::pow(static_cast<double>(largest_), 1 / static_cast<double>(contributors_));
    return std::max<std::uint64_t>(static_cast<std::uint64_t>(root * (1 - 1e-9)), 3);
  }

  datatype type_;
  reduction op_;
  std::uint64_t ranks_;
  bool averages_;
  std::uint64_t largest_;
  std::uint64_t contributors_;
  std::uint64_t limit_;
};

}  // namespace collbench::detail::validate
