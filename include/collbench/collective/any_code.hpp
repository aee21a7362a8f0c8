// The stand-in for a collective, for code that has no specification.
#pragma once

#include <collbench/core/collective.hpp>

namespace collbench {

/// Whatever all ranks do together. It has no buffers and no right result, so its rows are unchecked. Its
/// count is the case's size in bytes.
struct any_code : collective_defaults<std::uint8_t> {
  static constexpr std::string_view name = "any_code";
  static constexpr bool has_in_place = false;
  static constexpr bool carries_data = false;

  static layout buffers(shape /*s*/, int /*rank*/) { return {}; }
  static std::vector<piece> expected(shape /*s*/, int /*rank*/) { return {}; }
};

}  // namespace collbench
