// The reduction of any number of vectors in one trip, as a plain function for the widest vectors of this CPU.
#pragma once

#include <array>
#include <collbench/memory/arithmetic.hpp>
#include <cstring>
#include <span>

namespace collbench::detail {

/// `out` may be one of the sources. They are combined in their order, so equal calls give equal bits.
using fold_function = void (*)(std::byte* out, std::span<const std::byte* const> sources, std::size_t bytes);

/// Folds `Lanes` elements at a time in registers, for as long as that many are left.
template <reduction Op, fixed_element T, std::size_t Lanes>
[[gnu::always_inline]] inline std::size_t fold_lanes(std::byte* out,
                                                     std::span<const std::byte* const> sources,
                                                     std::size_t at, std::size_t bytes) {
  for (std::array<T, Lanes> sum; at + sizeof sum <= bytes; at += sizeof sum) {
    const T* first = reinterpret_cast<const T*>(sources[0] + at);
    for (std::size_t lane = 0; lane < Lanes; ++lane) sum[lane] = first[lane];
    for (const std::byte* source : sources.subspan(1)) {
      const T* next = reinterpret_cast<const T*>(source + at);
      for (std::size_t lane = 0; lane < Lanes; ++lane) sum[lane] = combine<Op>(sum[lane], next[lane]);
    }
    for (std::size_t lane = 0; lane < Lanes; ++lane) reinterpret_cast<T*>(out + at)[lane] = sum[lane];
  }
  return at;
}

template <reduction Op, fixed_element T>
[[gnu::always_inline]] inline void fold_elements(std::byte* out, std::span<const std::byte* const> sources,
                                                 std::size_t bytes) {
  const std::size_t whole_lines = fold_lanes<Op, T, 64 / sizeof(T)>(out, sources, 0, bytes);
  fold_lanes<Op, T, 1>(out, sources, fold_lanes<Op, T, 16 / sizeof(T)>(out, sources, whole_lines, bytes),
                       bytes);
}

template <reduction Op, fixed_element T>
void fold_anywhere(std::byte* out, std::span<const std::byte* const> sources, std::size_t bytes) {
  fold_elements<Op, T>(out, sources, bytes);
}

#ifdef __x86_64__
template <reduction Op, fixed_element T>
[[gnu::target("avx2")]] void fold_with_avx2(std::byte* out, std::span<const std::byte* const> sources,
                                            std::size_t bytes) {
  fold_elements<Op, T>(out, sources, bytes);
}

template <reduction Op, fixed_element T>
[[gnu::target("avx512f,avx512bw")]] void fold_with_avx512(std::byte* out,
                                                          std::span<const std::byte* const> sources,
                                                          std::size_t bytes) {
  fold_elements<Op, T>(out, sources, bytes);
}
#endif

/// Only what `T` and `Op` leave open is instantiated. Null for a type or an operator without a kernel.
template <element T, reduction_operator Op>
fold_function fold_for([[maybe_unused]] datatype type, [[maybe_unused]] reduction op) {
  fold_function found = nullptr;
  if constexpr (!fixed_operator<Op>) {
    with_operator(op, [&]<class Fixed>(Fixed) { found = fold_for<T, Fixed>(type, op); });
  } else if constexpr (!fixed_element<T>) {
    with_arithmetic_type(type, [&]<class Fixed>(Fixed) { found = fold_for<Fixed, Op>(type, op); });
  } else if constexpr (std::is_arithmetic_v<T> && Op::value < reduction::avg) {
    found = fold_anywhere<Op::value, T>;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) found = fold_with_avx2<Op::value, T>;
    if (__builtin_cpu_supports("avx512bw")) found = fold_with_avx512<Op::value, T>;
#endif
  }
  return found;
}

}  // namespace collbench::detail
