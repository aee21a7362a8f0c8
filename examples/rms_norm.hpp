// What follows each half of a transformer's layer: all_reduce, add the residual, and RMSNorm on each row.
#pragma once

#include <cmath>
#include <collbench/collbench.hpp>

namespace cb = collbench;

struct all_reduce_rms_norm : cb::all_reduce<float> {
  static constexpr std::string_view name = "all_reduce_rms_norm";
  static constexpr std::size_t row_width = 1024;
  static constexpr float epsilon = 1e-5F;
  static constexpr std::array operands{cb::operand{"residual"}, cb::operand{"weight", cb::per::column}};
  static constexpr std::array further_outputs{cb::further_output{"new_residual"}};

  static void reference(cb::shape s, int rank, const cb::reference_call& a) {
    const std::vector<double> sum = a.reduced();
    const std::vector<double> residual = a.operand(0, rank);
    const std::vector<double> weight = a.operand(1, rank);
    const std::span<double> x = a.further_outputs[0];
    for (std::size_t i = 0; i < s.count; ++i) x[i] = sum[i] + residual[i];
    for (std::size_t row = 0; row < s.count; row += row_width) {
      double squares = 0;
      for (const double value : x.subspan(row, row_width)) squares += value * value;
      const double scale = 1 / std::sqrt(squares / row_width + epsilon);
      for (std::size_t i = 0; i < row_width; ++i) a.out[row + i] = x[row + i] * scale * weight[i];
    }
  }
};
