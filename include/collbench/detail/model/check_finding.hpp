// What --check-only found out about one contender.
#pragma once

#include <collbench/detail/model/value_properties.hpp>
#include <cstdint>
#include <string>
#include <vector>

namespace collbench::detail::model {

/// After an `error` that a function returned, its other cases still run.
enum class failure : std::uint8_t { result, error, crash, hang };

struct check_finding {
  std::string subject;                    ///< Collective, type, operator, transport and algorithm.
  std::size_t contender = 0;              ///< Its number among all that are checked.
  std::size_t passed = 0;                 ///< Cases of the grid.
  std::vector<std::string> conditions{};  ///< The costly ones that it passed, such as "a large count".
  std::vector<std::string> skip_reasons{};
  value_properties values{};
  std::string fault{};    ///< In the smallest case that failed.
  std::string command{};  ///< Runs that case alone.
  failure kind = failure::result;
  std::size_t errors = 0;  ///< Cases in which it returned one.

  /// Whether no further case of it is tried.
  [[nodiscard]] bool is_final() const { return !fault.empty() && kind != failure::error; }
};

}  // namespace collbench::detail::model
