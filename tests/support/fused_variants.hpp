// A fused collective that needs no kernel, and its algorithm with one flaw or none. For any transport.
#pragma once

#include <collbench/collbench.hpp>

namespace support {

/// The output is the sum plus this rank's own residual. The further outputs are the sum alone, and a copy of
/// the scales.
struct residual_sum : collbench::all_reduce<float> {
  static constexpr std::string_view name = "residual_sum";
  static constexpr std::size_t row_width = 6;
  static constexpr std::array operands{collbench::operand{.name = "residual", .same_on_all_ranks = false},
                                       collbench::operand{.name = "scales", .one = collbench::per::row}};
  static constexpr std::array further_outputs{collbench::further_output{"sum"},
                                              collbench::further_output{"kept_scales", collbench::per::row}};

  static void reference(collbench::shape s, int rank, const collbench::reference_call& a) {
    const std::vector<double> sum = a.reduced();
    const std::vector<double> residual = a.operand(0, rank);
    const std::vector<double> scales = a.operand(1, rank);
    for (std::size_t i = 0; i < s.count; ++i) a.out[i] = sum[i] + residual[i];
    std::copy(sum.begin(), sum.end(), a.further_outputs[0].begin());
    std::copy(scales.begin(), scales.end(), a.further_outputs[1].begin());
  }
};

/// Its name says what it does wrong.
class fused_variant {
 public:
  explicit fused_variant(std::string_view flaw) : name(flaw) {}

  template <collbench::transport X>
  void operator()(collbench::comm<X>& c, const collbench::call<residual_sum>& a) {
    using collbench::view;
    const auto [residual, scales] = a.operands;
    const auto [sum, kept_scales] = a.further_outputs;
    c.link().native(
        collbench::call<collbench::all_reduce<float>>{.in = a.in, .out = sum, .count = a.count, .op = a.op});
    if (a.count == 0) return;
    const std::size_t done = a.count - (name == "misses_row" ? residual_sum::row_width : 0);
    c.reduce(collbench::op::sum{}, a.out.first(done), sum.first(done), residual.first(done));
    if (name == "forgets_residual") c.copy(a.out, sum);
    if (name != "omits_output" && (name != "writes_once" || calls_++ == 0)) c.copy(kept_scales, scales);
    const auto overwrite = [&](const float* at) {
      c.copy(view<float>(const_cast<float*>(at), 1, sum.type()), sum.first(1));
    };
    if (name == "changes_operand") overwrite(residual.data() + 2);
    if (name == "overruns_output") overwrite(kept_scales.data() + kept_scales.size());
    if (name == "underruns_operand") overwrite(scales.data() - 1);
  }

  std::string_view name;

 private:
  std::size_t calls_ = 0;
};

struct fused_flaw {
  std::string_view name;
  std::string_view message;  ///< A part of what is said of it, at 10 rows.
};

inline constexpr std::array<fused_flaw, 7> fused_flaws{{{"forgets_residual", "output"},
                                                        {"misses_row", "output index 54"},
                                                        {"omits_output", "kept_scales index 0"},
                                                        {"writes_once", "kept_scales index 0"},
                                                        {"changes_operand", "residual index 2"},
                                                        {"overruns_output", "kept_scales index 10"},
                                                        {"underruns_operand", "scales index -1"}}};

/// The right one comes first.
inline std::vector<fused_variant> fused_variants() {
  std::vector<fused_variant> all{fused_variant("flawless")};
  for (const fused_flaw& flaw : fused_flaws) all.emplace_back(flaw.name);
  return all;
}

}  // namespace support
