// Lets --algorithm name MSCCL schedules. It needs pugixml, which collbench::schedule links.
#pragma once

#include <collbench/collbench.hpp>
#ifdef COLLBENCH_HAS_CXX20

#include <collbench/detail/schedule/loader.hpp>

/// COLLBENCH_SCHEDULES(Transport): all of the program's sweeps on that transport take --algorithm FILE.xml.
#define COLLBENCH_SCHEDULES(...)                                                         \
  [[maybe_unused]] static const bool COLLBENCH_JOIN(collbench_schedules_, __COUNTER__) = \
      (::collbench::detail::schedule::loader::install(),                                 \
       ::collbench::detail::schedule::offer_on<__VA_ARGS__>())

#endif  // COLLBENCH_HAS_CXX20
