// Who sends how much to whom in all_to_all_v.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

namespace collbench {

class traffic {
 public:
  /// As in routing to experts: every rank sends rank j a share in proportion to 1 / (j + 1)^exponent.
  static traffic skewed(std::string name, int ranks, double exponent) {
    return {std::move(name), ranks, form::by_receiver, [&](int j) { return std::pow(j + 1, -exponent); }};
  }

  /// nccl-tests' pattern: at a spread of 1, in proportion to the distance round the ring.
  static traffic by_distance(std::string name, int ranks, double spread) {
    return {std::move(name), ranks, form::by_distance,
            [&](int d) { return ranks == 1 ? 1 : 1 - spread + 2 * spread * d / (ranks - 1); }};
  }

  /// `bytes` holds a row for each sender. Unless it `scales` to the size, it is sent as it is.
  static traffic from_matrix(std::string name, int ranks, std::vector<double> bytes, bool scales) {
    return {std::move(name), ranks, std::move(bytes), scales};
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int ranks() const { return static_cast<int>(ranks_); }
  [[nodiscard]] bool scales() const { return scales_; }

  /// Scaled so that the busiest rank sends or receives `count` elements for each rank, less the rounding.
  [[nodiscard]] std::size_t elements(int from, int to, std::size_t count, std::size_t width) const {
    const double share = weight(static_cast<std::size_t>(from), static_cast<std::size_t>(to));
    if (!scales_) return static_cast<std::size_t>(share) / width;
    // Blocks stay multiples of 16 bytes where the count is one. The last factor undoes rounding errors.
    const std::size_t unit = std::gcd(count * width, std::size_t{16}) / width;
    const double exact = share / busiest_ * static_cast<double>(count * ranks_) * (1 + 1e-13);
    return static_cast<std::size_t>(exact) / unit * unit;
  }

  /// The most elements that any rank sends, or receives.
  [[nodiscard]] std::size_t largest_total(std::size_t count, std::size_t width) const {
    return largest_sum([&](std::size_t from, std::size_t to) {
      return elements(static_cast<int>(from), static_cast<int>(to), count, width);
    });
  }

 private:
  enum class form : unsigned char { by_receiver, by_distance, matrix };

  template <std::invocable<int> Weight>
  traffic(std::string name, int ranks, form indexed, Weight weight_at)
      : name_(std::move(name)), ranks_(static_cast<std::size_t>(ranks)), form_(indexed) {
    for (int i = 0; i < ranks; ++i) weights_.push_back(weight_at(i));
    find_busiest();
  }

  traffic(std::string name, int ranks, std::vector<double> bytes, bool scales)
      : name_(std::move(name)),
        ranks_(static_cast<std::size_t>(ranks)),
        weights_(std::move(bytes)),
        scales_(scales) {
    find_busiest();
  }

  void find_busiest() {
    busiest_ = largest_sum([this](std::size_t from, std::size_t to) { return weight(from, to); });
  }

  [[nodiscard]] double weight(std::size_t from, std::size_t to) const {
    return weights_[form_ == form::by_receiver   ? to
                    : form_ == form::by_distance ? (to + ranks_ - from) % ranks_
                                                 : from * ranks_ + to];
  }

  /// Over all rows and columns. In the two patterns, no rank is busier than rank 0.
  template <std::invocable<std::size_t, std::size_t> Entry>
  [[nodiscard]] std::invoke_result_t<Entry, std::size_t, std::size_t> largest_sum(Entry entry) const {
    decltype(entry(0, 0)) largest = 0;
    for (std::size_t rank = 0; rank < (form_ == form::matrix ? ranks_ : 1); ++rank) {
      decltype(largest) row = 0;
      decltype(largest) column = 0;
      for (std::size_t peer = 0; peer < ranks_; ++peer) {
        row += entry(rank, peer);
        column += entry(peer, rank);
      }
      largest = std::max({largest, row, column});
    }
    return largest;
  }

  std::string name_;
  std::size_t ranks_;
  form form_ = form::matrix;
  std::vector<double> weights_;
  double busiest_ = 0;
  bool scales_ = true;
};

}  // namespace collbench
