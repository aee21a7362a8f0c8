// The transport's own collective, started in one step and completed in another. A call completes the one
// before it, and the harness the last, so that there is room for computation in between.
#pragma once

#include <collbench/algorithm/comm.hpp>

namespace collbench {

/// As MPI_Iallreduce.
struct nonblocking {
  static constexpr std::string_view name = "nonblocking";

  template <transport X, collective C>
    requires has_nonblocking<X, C>
  void operator()(comm<X>& c, const call<C>& a) const {
    c.link().wait();
    c.link().start(a);
  }
};

/// As MPI_Allreduce_init outside the clock, and MPI_Start inside it.
struct persistent {
  static constexpr std::string_view name = "persistent";

  template <transport X, collective C>
    requires has_persistent<X, C>
  static auto bind(comm<X>& c, const call<C>& a) {
    return c.link().set_up(a);
  }

  template <transport X, collective C>
    requires has_persistent<X, C>
  void operator()(comm<X>& c, const call<C>& a, decltype(c.link().set_up(a))& request) const {
    c.link().wait();
    c.link().restart(*request);
  }
};

}  // namespace collbench
