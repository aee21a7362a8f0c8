// An element that validation found wrong, and its description.
#pragma once

#include <fmt/format.h>

#include <collbench/core/shape.hpp>
#include <collbench/detail/util/text.hpp>
#include <collbench/detail/validate/poison.hpp>
#include <optional>
#include <utility>

namespace collbench::detail::validate {

enum class buffer_role : std::uint8_t { output, input, scratch };

struct wrong_element {
  buffer_role buffer = buffer_role::output;
  std::ptrdiff_t index = 0;  ///< Outside 0 to `count` in a guard zone.
  std::size_t count = 0;
  std::uint64_t expected = 0;
  std::uint64_t got = 0;
  std::optional<bool> unwritten{};  ///< Where the poison is not the usual one.
  std::string spread{};             ///< What else is wrong in that buffer, and why, in words.
  std::string_view further_name{};  ///< Of an operand or a further output, if its guard zone has the fault.
};

inline std::string describe(const wrong_element& wrong, const shape& s) {
  const datatype type = s.type;
  const auto value = [type](std::uint64_t bits) {
    // Data that is only moved has NaNs of all kinds, which only their bits tell apart.
    if (info(type).is_float && float_format(type).is_nan(bits) && bits != all_bits_of(type))
      return fmt::format("nan({:#x})", bits);
    return fmt::format("{:.{}g}", decode(bits, type), info(type).is_float && type != datatype::f64 ? 9 : 20);
  };
  const std::string_view buffer =
      !wrong.further_name.empty()
          ? wrong.further_name
          : std::array{"output", "input", "scratch"}[static_cast<std::size_t>(wrong.buffer)];
  std::string remark;
  if (wrong.index < 0) {
    remark = " (a write before the start)";
  } else if (std::cmp_greater_equal(wrong.index, wrong.count)) {
    remark = concat(" (a write past the end of ", wrong.count, " elements)");
  } else if (wrong.buffer == buffer_role::input) {
    remark = " (the input was modified)";
  } else if (wrong.unwritten.value_or(wrong.got == poison_for(wrong.expected, type, s.op))) {
    remark =
        s.op == reduction::none ? " (never written)" : " (never written, or reduced into without being set)";
  }
  return concat(buffer, " index ", wrong.index, ": expected ", value(wrong.expected), ", got ",
                value(wrong.got), remark, wrong.spread);
}

}  // namespace collbench::detail::validate
