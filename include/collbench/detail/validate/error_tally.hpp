// One contender's errors on one rank, over all its checked calls, and whether they keep to its tolerance.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <collbench/memory/stream.hpp>
#include <string>

namespace collbench::detail::validate {

/// What the check of one sample found on real-valued inputs.
struct sample_errors {
  stream_errors sums{};
  double largest_allowed = 0;  ///< In any one element.
  std::string fault{};         ///< Of one element.
};

class error_tally {
 public:
  /// 0 stands for an exact algorithm, which is held to its bound element by element.
  explicit error_tally(double tolerance = 0) : tolerance_(tolerance) {}

  /// Returns the fault, or nothing. The RMS of a few elements is a matter of chance, so until the final
  /// verdict there is room for one largest error beyond the tolerance.
  std::string add(const sample_errors& sample) {
    if (!sample.fault.empty()) return sample.fault;
    total_.add(sample.sums);
    for (const stream_errors& sums : {sample.sums, total_}) {
      if (std::string fault = excess(sums, sample.largest_allowed); !fault.empty()) return fault;
    }
    return {};
  }

  [[nodiscard]] std::string final_fault() const { return total_.count < 256 ? "" : excess(total_, 0); }

  /// Both are shares of the true result's RMS.
  [[nodiscard]] double rms() const { return share(total_.error_squares, total_); }
  [[nodiscard]] double largest() const {
    return share(total_.largest * total_.largest * static_cast<double>(total_.count), total_);
  }

 private:
  static double share(double squares, const stream_errors& of) {
    return squares == 0 ? 0 : std::sqrt(squares / of.true_squares);
  }

  [[nodiscard]] std::string excess(const stream_errors& sums, double room) const {
    if (tolerance_ == 0 || std::sqrt(sums.error_squares) <= tolerance_ * std::sqrt(sums.true_squares) + room)
      return {};
    return fmt::format("the RMS error is {:.3g}% of the true result's RMS, beyond the tolerance of {:.3g}%",
                       100 * share(sums.error_squares, sums), 100 * tolerance_);
  }

  double tolerance_;
  stream_errors total_;
};

}  // namespace collbench::detail::validate
