// The Topology and Binding policies: pure functions of the machine.
#pragma once

#include <concepts>
#include <string_view>
#include <vector>

namespace collbench {

/// The whole job. Hosts are numbered from 0 in the order of their lowest ranks.
struct machine {
  std::vector<int> host_of_rank;

  [[nodiscard]] int ranks() const { return static_cast<int>(host_of_rank.size()); }
};

/// Where a topology puts a rank. Within a group, ranks are numbered in the order of their positions.
struct membership {
  static constexpr int no_group = -1;

  int group = no_group;
  int position = 0;
};

template <class T>
concept topology_policy = requires(const machine& job, int rank) {
  { T::name } -> std::convertible_to<std::string_view>;
  { T::place(job, rank) } -> std::same_as<membership>;
};

/// CPUs by their operating-system numbers, ascending.
using cpu_list = std::vector<int>;

/// One host: the CPUs that the launcher gave to each of its ranks.
struct node {
  std::vector<cpu_list> inherited;
};

template <class B>
concept binding_policy = requires(const node& host, int local_rank) {
  { B::name } -> std::convertible_to<std::string_view>;
  { B::cpus(host, local_rank) } -> std::same_as<cpu_list>;
};

}  // namespace collbench
