// What selection hands to planning: the registered sweeps that the options ask for.
#pragma once

#include <collbench/detail/registry/registry.hpp>

namespace collbench::detail::plan {

/// A registration, narrowed by the options.
struct selected_sweep {
  const registry::registration* entry;
  std::vector<registry::contender_ptr> contenders{};
  /// For overlap mode, where the default is the nonblocking form if there is one.
  std::vector<registry::contender_ptr> overlapping{};
  std::vector<datatype> types{};
  std::vector<reduction> operators{};
  std::vector<registry::binding_spec> bindings{};
  std::vector<registry::input_source_ptr> inputs{};  ///< If empty, they follow from the contenders.

  [[nodiscard]] bool has_cases() const { return !contenders.empty() && !types.empty() && !operators.empty(); }
};

struct sweep_selection {
  std::vector<selected_sweep> sweeps;  ///< In the order in which collectives, then transports, were named.
  std::vector<std::string> notes;
};

}  // namespace collbench::detail::plan
