#pragma once

#include <collbench/algorithm/comm.hpp>
#include <collbench/collective/all_to_all.hpp>

namespace collbench {

/// In each step the ranks swap blocks in disjoint pairs, so one spare block is enough to work in place.
struct pairwise {
  static constexpr std::string_view name = "pairwise";

  static std::size_t scratch_count(shape s) { return s.in_place() ? s.count : 0; }

  template <point_to_point X, element T>
  void operator()(comm<X>& c, call<all_to_all<T>> a) const {
    const int n = c.size();
    const bool power_of_two = (n & (n - 1)) == 0;
    for (int step = 0; step < n; ++step) {
      // Either way two ranks name each other; with XOR, no rank sits a step out.
      const int peer = power_of_two ? step ^ c.rank() : (step - c.rank() + n) % n;
      const view<T> result = a.out.chunk(peer, n);
      if (peer == c.rank()) {
        c.copy(result, a.in.chunk(peer, n));
        continue;
      }
      const view<T> incoming = a.in_place ? a.scratch : result;
      c.exchange(to(peer, a.in.chunk(peer, n)), from(peer, incoming));
      c.copy(result, incoming);
    }
  }
};

}  // namespace collbench
