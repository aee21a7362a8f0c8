#pragma once

#include <algorithm>
#include <array>
#include <collbench/algorithm/binomial.hpp>
#include <collbench/algorithm/comm.hpp>
#include <collbench/algorithm/rabenseifner.hpp>
#include <collbench/algorithm/recursive_doubling.hpp>
#include <collbench/core/units.hpp>

namespace collbench {

/// Binomial trees within each package and then each host, and only the hosts' leaders on the network.
struct hierarchical {
  static constexpr std::string_view name = "hierarchical";

  /// The ranks that this one works with in its package, on its host and on the network, with the leader
  /// first. A level in which it has no part is empty.
  using levels = std::array<std::vector<int>, 3>;

  static std::size_t scratch_count(shape s) { return s.op == reduction::none ? 0 : s.count; }

  /// Whoever comes first from the root on leads, so that the root leads all its levels.
  template <point_to_point X>
  static levels prepare(comm<X>& c, shape s) {
    const location here = c.where(c.rank());
    levels found;
    std::vector<int> packages;
    std::vector<bool> has_leader(static_cast<std::size_t>(c.size()));
    for (int step = 0; step < c.size(); ++step) {
      const int rank = (s.root + step) % c.size();
      const location there = c.where(rank);
      const auto host = static_cast<std::size_t>(there.host);
      if (has_leader.size() <= host) has_leader.resize(host + 1);
      if (!has_leader[host]) found[2].push_back(rank);
      has_leader[host] = true;
      if (there.host != here.host) continue;
      if (there.package == here.package) found[0].push_back(rank);
      if (!detail::contains(packages, there.package)) found[1].push_back(rank);
      detail::add_once(packages, there.package);
    }
    for (std::vector<int>& level : found) {
      if (level.size() == 1 || !detail::contains(level, c.rank())) level.clear();
    }
    return found;
  }

  template <point_to_point X, element T>
  void operator()(comm<X>& c, call<broadcast<T>> a, const levels& mine) const {
    if (c.rank() == a.root) c.copy(a.out, a.in);
    descend(c, a.out, mine);
  }

  template <point_to_point X, element T, reduction_operator Op>
  void operator()(comm<X>& c, call<all_reduce<T, Op>> a, const levels& mine) const {
    for (const std::vector<int>& level : std::span(mine).first(2)) {
      if (level.empty()) continue;
      comm<X> within = c.subset(level);
      a.in = binomial::ascend<Op>(within, 0, a.in, a.out, a.scratch);
    }
    if (!mine[2].empty()) {
      comm<X> leaders = c.subset(mine[2]);
      a.in_place = a.in.data() == a.out.data();
      a.out.bytes() < 16_KiB ? recursive_doubling{}(leaders, a) : rabenseifner{}(leaders, a);
    }
    if (c.size() == 1) c.copy(a.out, a.in);
    descend(c, a.out, std::span(mine).first(2));
  }

  template <point_to_point X, element T>
  static void descend(comm<X>& c, view<T> data, std::span<const std::vector<int>> from_the_bottom) {
    for (std::size_t i = from_the_bottom.size(); i-- != 0;) {
      if (from_the_bottom[i].empty()) continue;
      comm<X> within = c.subset(from_the_bottom[i]);
      binomial::descend(within, 0, [&](int /*first*/, int /*end*/) { return data; });
    }
  }
};

}  // namespace collbench
