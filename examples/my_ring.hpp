#pragma once

#include <collbench/collbench.hpp>

// A ring all-reduce for any transport with point-to-point messages, any type and any operator.
struct my_ring {
  static constexpr std::string_view name = "my_ring";

  static std::size_t scratch_count(collbench::shape s) {
    return s.count / static_cast<std::size_t>(s.ranks) + 1;
  }

  template <collbench::point_to_point X, collbench::element T, collbench::reduction_operator Op>
  void operator()(collbench::comm<X>& c, collbench::call<collbench::all_reduce<T, Op>> a) const {
    const int n = c.size();
    const int next = c.around(1);
    const int previous = c.around(-1);
    const auto part = [&](int behind) { return a.out.chunk(c.around(-behind), n); };
    c.copy(a.out, a.in);
    for (int step = 0; step < n - 1; ++step) {
      const auto incoming = a.scratch.first(part(step + 1).size());
      c.exchange(to(next, part(step)), from(previous, incoming));
      c.reduce(Op{}, part(step + 1), incoming);
    }
    for (int step = 0; step < n - 1; ++step) c.exchange(to(next, part(step - 1)), from(previous, part(step)));
  }
};
