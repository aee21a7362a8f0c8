// A wrong element in words.
#pragma once

#include <fmt/format.h>

#include <collbench/fixture/workspace.hpp>

namespace collbench::detail {

inline std::string describe(const wrong_element& wrong, datatype type) {
  const auto value = [type](std::uint64_t bits) {
    return fmt::format("{:.{}g}", decode(bits, type), info(type).is_float && type != datatype::f64 ? 9 : 20);
  };
  const std::string_view buffer =
      std::array{"output", "input", "scratch"}[static_cast<std::size_t>(wrong.buffer)];
  const std::uint64_t all_bits = ~std::uint64_t{0} >> (64 - 8 * info(type).width);
  std::string remark;
  if (wrong.index < 0) {
    remark = " (a write before the start)";
  } else if (std::cmp_greater_equal(wrong.index, wrong.count)) {
    remark = concat(" (a write past the end of ", wrong.count, " elements)");
  } else if (wrong.buffer == buffer_role::input) {
    remark = " (the input was modified)";
  } else if ((wrong.expected ^ wrong.got) == all_bits) {
    remark = " (never written)";
  }
  return concat(buffer, " index ", wrong.index, ": expected ", value(wrong.expected), ", got ",
                value(wrong.got), remark);
}

}  // namespace collbench::detail
