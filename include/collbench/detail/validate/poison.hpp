// What outputs and scratch hold before a call.
#pragma once

#include <collbench/core/reduction.hpp>
#include <collbench/detail/validate/encoding.hpp>
#include <cstdint>

namespace collbench::detail::validate {

/// Bits that differ from the `right` ones, and still do after `op` has combined the two. So an element
/// passes only if it was written, and without regard to what it held.
inline std::uint64_t poison_for(std::uint64_t right, datatype type, reduction op) {
  const datatype_info& t = info(type);
  const std::uint64_t all_bits = all_bits_of(type);
  const std::uint64_t sign = t.is_signed ? all_bits / 2 + 1 : 0;
  if (op == reduction::min || op == reduction::max) {
    if (!t.is_float) return op == reduction::min ? sign : all_bits ^ sign;
    // A comparison passes over NaN, so this is infinity, or e4m3's largest number.
    return float_format(type).top() | (op == reduction::min ? sign : 0);
  }
  // NaN in every format. Only data that is moved can have these very bits.
  if (t.is_float) return (right & all_bits) == all_bits && op == reduction::none ? all_bits - 1 : all_bits;
  if (op == reduction::prod) return 0;
  return (right & all_bits) == all_bits ? 1 : ~right & all_bits;
}

}  // namespace collbench::detail::validate
