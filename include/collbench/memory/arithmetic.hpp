// The element operators, written once for the host and for kernels.
#pragma once

#include <collbench/core/datatype.hpp>
#include <collbench/core/reduction.hpp>
#include <concepts>
#include <cstdint>

namespace collbench::detail {

template <reduction Op, std::copyable T>
  requires(Op != reduction::none && Op != reduction::avg)
constexpr T combine(T a, T b) {
  if constexpr (Op == reduction::sum) {
    return static_cast<T>(a + b);
  } else if constexpr (Op == reduction::prod) {
    return static_cast<T>(a * b);
  } else if constexpr (Op == reduction::min) {
    return b < a ? b : a;
  } else {
    return a < b ? b : a;
  }
}

/// Calls `f(op::sum{})`, or whichever operator on two elements `op` stands for.
template <std::invocable<op::sum> F>
void with_operator(reduction op, F f) {
  if (op == reduction::sum) f(op::sum{});
  if (op == reduction::prod) f(op::prod{});
  if (op == reduction::min) f(op::min{});
  if (op == reduction::max) f(op::max{});
}

/// Calls `f(T{})` with the C++ type for `type`, which is not a narrow float.
template <std::invocable<float> F>
void with_arithmetic_type(datatype type, F f) {
  [&]<class... Ts>(Ts... zeros) { ((type == datatype_of<Ts>() ? f(zeros) : void()), ...); }(
      std::int8_t{}, std::uint8_t{}, std::int16_t{}, std::uint16_t{}, std::int32_t{}, std::uint32_t{},
      std::int64_t{}, std::uint64_t{}, float{}, double{});
}

}  // namespace collbench::detail
