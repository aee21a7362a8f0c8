// Where real-valued inputs come from: a distribution, a file, or a user's generator.
#pragma once

#include <collbench/core/datatype.hpp>
#include <collbench/detail/util/type_id.hpp>
#include <collbench/memory/distribution.hpp>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace collbench::detail::registry {

/// One endless sequence of values. Any rank can compute any other's.
struct stream_id {
  std::uint64_t seed = 0;
  int rank = 0;
  int ranks = 1;
  datatype type = datatype::f32;
  int operand = 0;  ///< 0 for the input.
};

struct input_source {
  std::string name;
  /// Writes the stream's values from index `first` on. They depend on nothing but the stream and the index.
  std::function<void(const stream_id&, std::size_t first, std::span<double> into)> fill;
  /// Of a file: how many values it has for that type. Throws a usage_error if it cannot be read as such.
  std::function<std::size_t(datatype)> length{};
  std::string path{};
  /// Tells whether two registrations have the same generator. Null where that cannot be known.
  const void* generator = nullptr;
  std::optional<distribution> random{};  ///< What `fill` draws from, which a device can do too.
};

/// Null stands for the exact inputs.
using input_source_ptr = std::shared_ptr<const input_source>;

template <std::regular_invocable<int, std::size_t> F>
input_source_ptr generated_inputs(std::string name, F generator) {
  input_source source{std::move(name),
                      [generator](const stream_id& id, std::size_t first, std::span<double> into) {
                        // A further operand gets the values of ranks that do not exist.
                        const int rank = id.rank + id.operand * id.ranks;
                        for (std::size_t i = 0; i < into.size(); ++i)
                          into[i] = static_cast<double>(generator(rank, first + i));
                      }};
  if constexpr (std::is_empty_v<F>) source.generator = type_id_of<F>;
  if constexpr (std::is_pointer_v<F>) source.generator = reinterpret_cast<const void*>(generator);
  return std::make_shared<input_source>(std::move(source));
}

}  // namespace collbench::detail::registry
