// All-reduce and broadcast by packages, hosts and then the network.
#pragma once

#include <algorithm>
#include <array>
#include <collbench/algorithm/binomial.hpp>
#include <collbench/algorithm/comm.hpp>
#include <collbench/algorithm/rabenseifner.hpp>
#include <collbench/algorithm/recursive_doubling.hpp>
#include <collbench/detail/util/units.hpp>

namespace collbench {

/// Binomial trees within each package and then each host, and only the hosts' leaders on the network. A
/// transport with collectives of its own within a host takes the place of the trees.
struct hierarchical {
  static constexpr std::string_view name = "hierarchical";
  static constexpr bool state_serves_smaller_counts = true;

  /// The ranks that this one works with at each level, with the leader first. A level in which it has no
  /// part is empty.
  struct levels {
    std::vector<int> package;
    std::vector<int> host;
    std::vector<int> network;
    int leader_on_host = 0;  ///< Counted among the host's ranks.
  };

  static std::size_t scratch_count(shape s) { return s.op == reduction::none ? 0 : s.count; }

  /// Whoever comes first from the root on leads, so that the root leads all its levels.
  template <point_to_point X>
  static levels prepare(comm<X>& c, shape s) {
    const location here = c.where(c.rank());
    levels found;
    std::vector<int> packages;
    std::vector<bool> has_leader;
    for (int step = 0; step < c.size(); ++step) {
      const int rank = (s.root + step) % c.size();
      const location there = c.where(rank);
      const auto host = static_cast<std::size_t>(there.host);
      if (has_leader.size() <= host) has_leader.resize(host + 1);
      if (!has_leader[host]) found.network.push_back(rank);
      has_leader[host] = true;
      if (there.host != here.host) continue;
      if (there.package == here.package) found.package.push_back(rank);
      if (!detail::contains(packages, there.package)) found.host.push_back(rank);
      detail::add_once(packages, there.package);
      if (rank < found.host[0]) ++found.leader_on_host;
    }
    for (std::vector<int>* level : {&found.package, &found.host, &found.network}) {
      if (level->size() == 1 || !detail::contains(*level, c.rank())) level->clear();
    }
    return found;
  }

  template <point_to_point X, element T>
  void operator()(comm<X>& c, call<broadcast<T>> a, const levels& mine) const {
    if (c.rank() == a.root) c.copy(a.out, a.in);
    descend(c, mine.network, a.out);
    spread_on_host(c, mine, a.out);
  }

  template <point_to_point X, element T, reduction_operator Op>
  void operator()(comm<X>& c, call<all_reduce<T, Op>> a, const levels& mine) const {
    if constexpr (has_host_level<X>) {
      if (c.link().on_host().ranks() == c.size()) return c.link().on_host().native(a);
      c.link().on_host().native(call<reduce<T, Op>>{a.in, a.out, {}, a.count, mine.leader_on_host, a.op});
      a.in = a.out;
    } else {
      for (const std::vector<int>* level : {&mine.package, &mine.host}) {
        if (level->empty()) continue;
        comm<X> within = c.subset(*level);
        a.in = binomial::ascend<Op>(within, 0, a.in, a.out, a.scratch);
      }
      if (c.size() == 1) c.copy(a.out, a.in);
    }
    if (!mine.network.empty()) {
      comm<X> leaders = c.subset(mine.network);
      a.in_place = a.in.data() == a.out.data();
      a.out.bytes() < 16_KiB ? recursive_doubling{}(leaders, a) : rabenseifner{}(leaders, a);
    }
    spread_on_host(c, mine, a.out);
  }

  template <point_to_point X, element T>
  static void spread_on_host(comm<X>& c, const levels& mine, view<T> data) {
    if constexpr (has_host_level<X>) {
      c.link().on_host().native(call<broadcast<T>>{data, data, {}, data.size(), mine.leader_on_host});
    } else {
      descend(c, mine.host, data);
      descend(c, mine.package, data);
    }
  }

  template <point_to_point X, element T>
  static void descend(comm<X>& c, const std::vector<int>& level, view<T> data) {
    if (level.empty()) return;
    comm<X> within = c.subset(level);
    binomial::descend(within, 0, [&](int /*first*/, int /*end*/) { return data; });
  }
};

}  // namespace collbench
