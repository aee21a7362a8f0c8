// The ranks that take part in a case, and what they keep from one case to the next.
#pragma once

#include <collbench/detail/measure/allocator_instance.hpp>
#include <collbench/detail/measure/start_synchroniser.hpp>
#include <collbench/detail/model/ceiling.hpp>
#include <collbench/detail/registry/transport_instance.hpp>
#include <collbench/detail/system/core_probe.hpp>
#include <map>
#include <memory>

namespace collbench::detail::measure {

/// On a rank that takes no part, the communicators are null.
struct participants {
  /// Collective over the world.
  participants(std::string called, const system::communicator& world, membership mine, location at)
      : name(std::move(called)), everyone(world.split(mine.group < 0 ? -1 : 0, 0)) {
    if (!everyone) return;
    group = everyone->split(mine.group, mine.position);
    group->share_locations(at);
    group_on_host = group->on_this_host();
    cores = std::make_unique<system::core_probe>(*group_on_host);
    spans_hosts = everyone->largest(group_on_host->size() < group->size() ? 1 : 0).value != 0;
  }

  /// Null unless the group has constructed it.
  [[nodiscard]] allocator_instance* allocator_for(const registry::allocator_spec* spec) const {
    for (const auto& known : allocators) {
      if (&known->spec() == spec) return known.get();
    }
    return nullptr;
  }

  std::string name;
  std::unique_ptr<system::communicator> everyone;  ///< All groups together, in world order.
  std::unique_ptr<system::communicator> group;
  std::unique_ptr<system::communicator> group_on_host;
  std::unique_ptr<system::core_probe> cores;
  std::unique_ptr<start_synchroniser> start;                    ///< Null until a case needs it.
  bool spans_hosts = false;                                     ///< Whether any of the groups does.
  std::vector<std::unique_ptr<allocator_instance>> allocators;  ///< They outlive the transports.
  std::map<std::string, registry::transport_ptr> transports;
  std::map<std::string, model::ceiling> ceilings;
};

}  // namespace collbench::detail::measure
