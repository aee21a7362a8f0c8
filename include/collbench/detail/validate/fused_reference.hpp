// Runs a fused collective's reference function on one rank.
#pragma once

#include <algorithm>
#include <cmath>
#include <collbench/detail/registry/specification.hpp>
#include <collbench/detail/util/error.hpp>
#include <collbench/memory/arithmetic.hpp>
#include <functional>
#include <limits>
#include <vector>

namespace collbench::detail::validate {

/// The values in a rank's buffer, as the element type holds them. Stream 0 is the input, and 1 + i operand i.
using value_source = std::function<std::vector<double>(std::size_t stream, int rank, std::size_t count)>;

/// The rank whose values `rank` has in that operand.
constexpr int source_rank(const operand& of, int rank) { return of.same_on_all_ranks ? 0 : rank; }

class generated_call final : public reference_call {
 public:
  generated_call(const registry::collective_spec& collective, const shape& s, const value_source& source)
      : collective_(&collective), shape_(s), source_(&source) {}

  [[nodiscard]] values input(int rank) const override { return (*source_)(0, rank, counts_of(rank).in); }

  [[nodiscard]] values operand(std::size_t index, int rank) const override {
    if (index >= collective_->operands.size())
      throw mistake(concat("asks for operand ", index, " of ", collective_->operands.size()));
    const collbench::operand& asked = collective_->operands[index];
    return (*source_)(1 + index, source_rank(asked, rank), collective_->elements(asked.one, counts_of(rank)));
  }

  [[nodiscard]] values reduced() const override {
    if (shape_.op == reduction::none) throw mistake("asks for reduced(), but the collective has no operator");
    const bool averages = shape_.op == reduction::avg;
    values result = input(0);
    for (int rank = 1; rank < shape_.ranks; ++rank) {
      const values next = input(rank);
      if (next.size() != result.size()) throw mistake("asks for reduced(), but the inputs differ in length");
      with_operator(averages ? reduction::sum : shape_.op, [&]<class Op>(Op) {
        std::transform(result.begin(), result.end(), next.begin(), result.begin(),
                       [](double a, double b) { return combine<Op::value>(a, b); });
      });
    }
    if (averages) {
      for (double& sum : result) sum /= shape_.ranks;
    }
    return result;
  }

  [[nodiscard]] error mistake(std::string_view what) const {
    return error{concat("reference() of ", collective_->name, " ", what)};
  }

 private:
  [[nodiscard]] layout counts_of(int rank) const {
    if (rank < 0 || rank >= shape_.ranks)
      throw mistake(concat("asks for rank ", rank, " in a group of ", shape_.ranks));
    return collective_->buffers(shape_, rank);
  }

  const registry::collective_spec* collective_;
  shape shape_;
  const value_source* source_;
};

/// What `rank` must have in its output, and then in each further output.
inline std::vector<std::vector<double>> fused_outputs(const registry::collective_spec& collective,
                                                      const shape& s, int rank, const value_source& source) {
  constexpr double unset = std::numeric_limits<double>::quiet_NaN();
  const layout counts = collective.buffers(s, rank);
  std::vector<std::vector<double>> outputs;
  outputs.reserve(1 + collective.further_outputs.size());
  generated_call call(collective, s, source);
  call.out = outputs.emplace_back(counts.out, unset);
  for (const further_output& further : collective.further_outputs)
    call.further_outputs.emplace_back(outputs.emplace_back(collective.elements(further.one, counts), unset));
  collective.reference(s, rank, call);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto gap =
        std::find_if(outputs[i].begin(), outputs[i].end(), [](double x) { return std::isnan(x); });
    if (gap == outputs[i].end()) continue;
    throw call.mistake(concat("gives no number for index ", gap - outputs[i].begin(), " of ",
                              i == 0 ? "the output" : collective.further_outputs[i - 1].name));
  }
  return outputs;
}

}  // namespace collbench::detail::validate
