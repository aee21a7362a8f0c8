// What a program has registered. Filling it touches neither MPI nor CUDA.
#pragma once

#include <collbench/detail/registry/benchmark_habits.hpp>
#include <collbench/detail/registry/contender.hpp>
#include <collbench/detail/registry/input_source.hpp>
#include <collbench/detail/registry/specification.hpp>
#include <cstddef>
#include <memory>
#include <vector>

namespace collbench::detail::registry {

/// From `first` up to `last`: multiplied by `factor` if that is above 1, or else raised by `step`.
struct size_range {
  std::size_t first = 8;
  std::size_t last = 64_MiB;
  std::size_t factor = 2;
  std::size_t step = 1_MiB;
};

/// The algorithms inside a transport's library. Listing them needs that library running.
struct vendor_catalogue {
  std::string_view prefix;
  void (*enable)() = nullptr;
  std::vector<contender_ptr> (*list)(bool with_variations) = nullptr;
};

/// A pattern as --traffic writes it, or the name of the program's own `weight(from, to, ranks)`.
struct traffic_source {
  std::string name;
  std::function<double(int, int, int)> weight{};
};

struct registration {
  collective_spec collective;
  const transport_spec* transport;
  std::vector<topology_spec> topologies;
  std::vector<binding_spec> bindings;
  std::vector<contender_ptr> chosen{};   ///< What runs without --algorithm; if empty, the first on offer.
  std::vector<contender_ptr> offered{};  ///< native in its forms, and the library's algorithms.
  std::vector<settings> variants{};      ///< Of the transport; if empty, its defaults.
  vendor_catalogue vendors{};
  size_range range{};
  std::optional<std::vector<std::size_t>> sizes{};  ///< In place of the range.
  bool optimised = true;                            ///< How the file that holds it was compiled.
  bool on_request = false;                          ///< Runs only when --transport names its transport.
  std::vector<input_source_ptr> inputs{};           ///< The program's own generators.
  std::vector<traffic_source> traffic{};
  bool has_range = false;  ///< The program has set `range`.
  benchmark_habits habits{};
};

using registration_list = std::vector<std::unique_ptr<registration>>;

inline std::vector<std::string> collective_names(const registration_list& entries) {
  std::vector<std::string> names;
  for (const auto& entry : entries) add_once(names, std::string(entry->collective.name));
  return names;
}

inline std::vector<std::string> transport_names(const registration_list& entries) {
  std::vector<std::string> names;
  for (const auto& entry : entries) add_once(names, std::string(entry->transport->name));
  return names;
}

inline registration_list& registrations() {
  static registration_list all;
  return all;
}

}  // namespace collbench::detail::registry
