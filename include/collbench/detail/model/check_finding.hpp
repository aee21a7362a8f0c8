// What --check-only found out about one contender.
#pragma once

#include <collbench/detail/model/value_properties.hpp>
#include <string>
#include <vector>

namespace collbench::detail::model {

struct check_finding {
  std::string subject;                    ///< Collective, type, operator, transport and algorithm.
  std::size_t passed = 0;                 ///< Cases of the grid.
  std::vector<std::string> conditions{};  ///< The costly ones that it passed, such as "a large count".
  std::vector<std::string> skip_reasons{};
  value_properties values{};
  std::string fault{};    ///< In the smallest case that failed.
  std::string command{};  ///< Runs that case alone.
};

}  // namespace collbench::detail::model
