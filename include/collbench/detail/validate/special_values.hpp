// Inputs made of zeros, infinities, NaN, subnormals and the ends of a type's range, and what every order of
// reduction must make of them. Pure: no ranks are needed.
#pragma once

#include <array>
#include <collbench/core/collective.hpp>
#include <collbench/detail/util/hash.hpp>
#include <collbench/detail/validate/encoding.hpp>
#include <vector>

namespace collbench::detail::validate {

/// How a result stands to what is demanded. Those from `zero_loses_sign` on are allowed, and worth telling.
enum class special_result : std::uint8_t {
  wrong,
  right,
  zero_loses_sign,
  subnormal_flushed,
  nan_wins,
  nan_ignored,
  overflow_saturates,
  infinity_saturates
};

inline constexpr std::array<std::string_view, 8> special_result_words{"",
                                                                      "",
                                                                      "a sum of -0 can be +0",
                                                                      "subnormals can become zero",
                                                                      "NaN can win",
                                                                      "NaN can be ignored",
                                                                      "overflow can stay finite",
                                                                      "infinity can become finite"};

/// At each index, one rank holds a special value and the others all hold a second value, which is neutral
/// or special too. So the result does not depend on the order.
class special_values {
 public:
  explicit special_values(const shape& call) : call_(call), is_float_(info(call.type).is_float) {
    const std::uint64_t one = encode(1, call.type);
    const std::uint64_t neutral = adds() ? 0 : one;
    pairs_.push_back({0, 0});
    if (!is_float_) {
      const std::uint64_t ones = all_bits_of(call.type);
      // Libraries divide the sums of integers in a type of their own choice.
      for (const std::uint64_t value : {std::uint64_t{0}, ones, ones / 2, ones / 2 + 1}) {
        if (call.op != reduction::avg) pairs_.push_back({value, neutral});
      }
      return;
    }
    const float_format format(call.type);
    for (const std::uint64_t sign : {std::uint64_t{0}, format.sign()}) {
      for (const std::uint64_t magnitude : magnitudes(format)) {
        pairs_.push_back({sign | magnitude, neutral});
        if (selects()) pairs_.push_back({sign | magnitude, format.sign() | one});
        if (magnitude == 0 || magnitude > format.largest())
          pairs_.push_back({sign | magnitude, call.op == reduction::prod ? magnitude : sign | magnitude});
      }
    }
    if (selects()) pairs_.push_back({0, format.sign()});
    if (call.op == reduction::sum || call.op == reduction::prod)
      pairs_.push_back({format.largest(), format.largest()});
    if (adds() && format.has_infinity) pairs_.push_back({format.top(), format.sign() | format.top()});
  }

  [[nodiscard]] std::uint64_t input(int rank, std::size_t index) const {
    const place at = place_of(index);
    return rank == at.holder || call_.op == reduction::none
               ? pairs_[(at.pair + shift(rank)) % pairs_.size()].held
               : pairs_[at.pair].others;
  }

  struct judgement {
    special_result result;
    std::uint64_t expected;
  };

  /// Of `got`, as the reduction of the inputs that the ranks of `source` have at `index`.
  [[nodiscard]] judgement judge(const piece& source, std::size_t index, std::uint64_t got) const {
    if (source.ranks == 1) {
      const std::uint64_t only = input(source.first_rank, index);
      return call_.op == reduction::none ? exactly(only, got) : judge_pair({only, only}, 1, got);
    }
    const place at = place_of(index);
    const value_pair values = pairs_[at.pair];
    const bool has_holder = at.holder >= source.first_rank && at.holder < source.first_rank + source.ranks;
    return judge_pair({has_holder ? values.held : values.others, values.others}, source.ranks, got);
  }

 private:
  struct value_pair {
    std::uint64_t held;
    std::uint64_t others;
  };

  struct place {
    std::size_t pair;
    int holder;
  };

  [[nodiscard]] bool adds() const { return call_.op == reduction::sum || call_.op == reduction::avg; }
  [[nodiscard]] bool selects() const { return call_.op == reduction::min || call_.op == reduction::max; }

  /// Data that is only moved differs from rank to rank.
  [[nodiscard]] std::size_t shift(int rank) const {
    return call_.op == reduction::none ? static_cast<std::size_t>(rank) : 0;
  }

  [[nodiscard]] std::vector<std::uint64_t> magnitudes(const float_format& format) const {
    std::vector<std::uint64_t> all{0, format.sign() - 1};
    if (format.has_infinity)
      all.insert(all.end(), {format.top(), format.top() + format.smallest_normal() / 2});
    // Only a power of two has the same average by every method.
    if (call_.op == reduction::avg) {
      all.push_back(encode_quotient(1, 1, call_.type, format.bias));
    } else {
      all.insert(all.end(), {1, format.smallest_normal() - 1, format.largest()});
    }
    return all;
  }

  /// A kernel may take a whole vector for its marker, or one pair of elements, so runs alternate with
  /// mixtures.
  [[nodiscard]] place place_of(std::size_t index) const {
    constexpr std::size_t run = 16;
    const std::uint64_t hash = mix(call_.count, index / run % 2 == 1 ? index / run * run : index);
    return {hash % pairs_.size(), static_cast<int>((hash >> 32U) % static_cast<std::uint64_t>(call_.ranks))};
  }

  static judgement exactly(std::uint64_t expected, std::uint64_t got) {
    return {got == expected ? special_result::right : special_result::wrong, expected};
  }

  /// The one of the two that is the result, where neither is NaN and nothing overflows.
  [[nodiscard]] std::uint64_t prevailing(value_pair values) const {
    if (!selects()) return values.held;
    const bool less = decode(values.held, call_.type) < decode(values.others, call_.type);
    return less == (call_.op == reduction::min) ? values.held : values.others;
  }

  [[nodiscard]] judgement judge_pair(value_pair values, int ranks, std::uint64_t got) const {
    using enum special_result;
    if (!is_float_) return exactly(prevailing(values), got);
    const float_format format(call_.type);
    const std::uint64_t nan = all_bits_of(call_.type);
    if (format.is_nan(values.held) && selects() && !format.is_nan(values.others))
      return {format.is_nan(got) ? nan_wins : got == values.others ? nan_ignored : wrong, values.others};
    if (format.is_nan(values.held))
      return {format.is_nan(got) ? right : selects() ? nan_ignored : wrong, nan};
    // CUDA's conversions to 8 bits saturate, after any step.
    if (call_.width() == 1 && format.is_infinite(values.held) && prevailing(values) == values.held)
      return {format.magnitude(got) > format.largest() ? right : infinity_saturates, values.held};
    if (adds() && format.is_infinite(values.others) && values.held != values.others)
      return {format.is_nan(got) ? right : wrong, nan};
    if (!selects() && ranks > 1 && values.others == format.largest()) {
      return {format.magnitude(got) > format.largest() ? right
              : got == format.largest()                ? overflow_saturates
                                                       : wrong,
              format.top()};
    }
    return judge_number(values, ranks, got);
  }

  [[nodiscard]] judgement judge_number(value_pair values, int ranks, std::uint64_t got) const {
    using enum special_result;
    const float_format format(call_.type);
    const std::uint64_t value = prevailing(values);
    if (format.magnitude(value) < format.smallest_normal() && format.magnitude(got) == 0) {
      const bool loses_sign = adds() && values.others == format.sign() && got == 0;
      return {format.magnitude(value) != 0 ? subnormal_flushed : loses_sign ? zero_loses_sign : right, value};
    }
    if (call_.op != reduction::avg || format.is_infinite(value)) return exactly(value, got);
    return exactly(encode_real(static_cast<double>(decode(value, call_.type)) / ranks, call_.type), got);
  }

  shape call_;
  bool is_float_;
  std::vector<value_pair> pairs_;
};

}  // namespace collbench::detail::validate
