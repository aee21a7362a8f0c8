// What a collective that also computes is specified with: further buffers, and a reference function.
#pragma once

#include <collbench/core/shape.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace collbench {

/// What a buffer has one element for, in this rank's output.
enum class per : std::uint8_t { element, row, column };

/// A further buffer that a call reads, such as a bias.
struct operand {
  std::string_view name;
  per one = per::element;
  bool same_on_all_ranks = true;
};

/// A further buffer that a call writes.
struct further_output {
  std::string_view name;
  per one = per::element;
};

/// One rank's call in double precision, on the host. A collective's `reference` fills its outputs.
class reference_call {
 public:
  using values = std::vector<double>;

  reference_call() = default;
  reference_call(const reference_call&) = delete;
  reference_call& operator=(const reference_call&) = delete;
  virtual ~reference_call() = default;

  // Each of these makes its values anew, so that no rank has to hold those of all ranks.
  [[nodiscard]] virtual values input(int rank) const = 0;
  [[nodiscard]] virtual values operand(std::size_t index, int rank) const = 0;
  /// The inputs of all ranks, reduced element by element with the collective's operator.
  [[nodiscard]] virtual values reduced() const = 0;

  std::span<double> out;
  std::vector<std::span<double>> further_outputs;
};

}  // namespace collbench
