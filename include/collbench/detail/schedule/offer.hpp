// The transports that run schedules. It needs no XML library, so a file for each transport stays light.
#pragma once

#include <collbench/detail/registry/contender.hpp>
#include <collbench/detail/schedule/algorithm.hpp>

namespace collbench::detail::schedule {

struct offer {
  const registry::transport_spec* transport;
  std::string_view collective;
  std::shared_ptr<registry::contender> (*make)(scheduled_algorithm);
};

inline std::vector<offer>& offers() {
  static std::vector<offer> all;
  return all;
}

/// The contenders take type and operator from the case, so they also serve the sweeps that fix them.
template <point_to_point X>
bool offer_on() {
  []<class... Cs>(collective_list<Cs...> /*collectives*/) {
    offers().insert(offers().end(), {offer{&registry::transport_spec_of<X>, Cs::name,
                                           registry::contender_for<X, Cs, scheduled_algorithm>::make}...});
  }(served_collectives{});
  return true;
}

}  // namespace collbench::detail::schedule

/// For a program that installs the loader in another file. It needs <collbench/collbench.hpp>.
#define COLLBENCH_OFFER_SCHEDULES(...)                                               \
  [[maybe_unused]] static const bool COLLBENCH_JOIN(collbench_offer_, __COUNTER__) = \
      ::collbench::detail::schedule::offer_on<__VA_ARGS__>()
