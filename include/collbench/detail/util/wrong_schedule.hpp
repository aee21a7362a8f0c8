// The exception for a schedule that can be read, but is not right.
#pragma once

#include <collbench/detail/util/error.hpp>

namespace collbench::detail {

/// Every rank throws it together, and the job ends with status 3.
struct wrong_schedule : error {
  using error::error;
};

}  // namespace collbench::detail
