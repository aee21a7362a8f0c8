// Who sends how much to whom where blocks are uneven.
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

  /// An equal block for each rank that is one step away. The last side varies fastest, as in MPI_Cart_create.
  static traffic on_grid(std::string name, std::vector<int> sides, bool wraps) {
    return traffic(std::move(name), std::move(sides), wraps).among_neighbours();
  }

  /// One buffer, with a block for each rank: what rank 0 sends.
  [[nodiscard]] traffic first_row() && {
    weights_.resize(ranks_);
    form_ = form::one_row;
    find_busiest();
    return std::move(*this);
  }

  /// The same, scaled to a block for each neighbour and not for each rank.
  [[nodiscard]] traffic among_neighbours() && {
    blocks_ = largest_sum(
        [this](std::size_t from, std::size_t to) -> std::size_t { return weight(from, to) > 0 ? 1 : 0; });
    return std::move(*this);
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int ranks() const { return static_cast<int>(ranks_); }
  [[nodiscard]] bool scales() const { return scales_; }
  [[nodiscard]] bool empty() const { return busiest_ == 0; }
  /// How many blocks a size is divided into.
  [[nodiscard]] int blocks() const { return static_cast<int>(blocks_); }

  /// Whatever the size, which may round the block to nothing.
  [[nodiscard]] bool connects(int from, int to) const {
    return weight(static_cast<std::size_t>(from), static_cast<std::size_t>(to)) > 0;
  }

  /// Scaled so that the busiest rank sends or receives blocks() times `count` elements, less the rounding.
  [[nodiscard]] std::size_t elements(int from, int to, std::size_t count, std::size_t width) const {
    const double share = weight(static_cast<std::size_t>(from), static_cast<std::size_t>(to));
    if (!scales_ || share == 0) return static_cast<std::size_t>(share) / width;
    // Blocks stay multiples of 16 bytes where the count is one. The last factor undoes rounding errors.
    const std::size_t unit = std::gcd(count * width, std::size_t{16}) / width;
    const double exact = share / busiest_ * static_cast<double>(count * blocks_) * (1 + 1e-13);
    return static_cast<std::size_t>(exact) / unit * unit;
  }

  /// The most elements that any rank sends, or receives.
  [[nodiscard]] std::size_t largest_total(std::size_t count, std::size_t width) const {
    return largest_sum([&](std::size_t from, std::size_t to) {
      return elements(static_cast<int>(from), static_cast<int>(to), count, width);
    });
  }

  /// The same without each rank's block for itself.
  [[nodiscard]] std::size_t largest_total_with_others(std::size_t count, std::size_t width) const {
    return largest_sum(
        [&](std::size_t from, std::size_t to) {
          return from == to ? 0 : elements(static_cast<int>(from), static_cast<int>(to), count, width);
        },
        form_ == form::by_receiver);
  }

 private:
  enum class form : unsigned char { by_receiver, by_distance, matrix, one_row, grid };

  traffic(std::string name, std::vector<int> sides, bool wraps)
      : name_(std::move(name)), ranks_(1), form_(form::grid), sides_(std::move(sides)), wraps_(wraps) {
    for (const int side : sides_) {
      ranks_ *= static_cast<std::size_t>(side);
      busiest_rank_ = busiest_rank_ * static_cast<std::size_t>(side) + (side > 1 ? 1 : 0);
    }
    find_busiest();
  }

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
    if (form_ == form::grid) return adjacent(from, to) ? 1 : 0;
    return weights_[form_ == form::by_receiver || form_ == form::one_row ? to
                    : form_ == form::by_distance                         ? (to + ranks_ - from) % ranks_
                                                                         : from * ranks_ + to];
  }

  /// A rank that is alone is its own neighbour, as in send_recv.
  [[nodiscard]] bool adjacent(std::size_t a, std::size_t b) const {
    std::size_t steps = 0;
    for (std::size_t i = sides_.size(); i-- != 0;) {
      const auto side = static_cast<std::size_t>(sides_[i]);
      const std::size_t apart = std::max(a % side, b % side) - std::min(a % side, b % side);
      steps += wraps_ ? std::min(apart, side - apart) : apart;
      a /= side;
      b /= side;
    }
    return steps == 1 || ranks_ == 1;
  }

  /// Over all rows and columns. In a pattern, one rank is known to be as busy as any.
  template <std::invocable<std::size_t, std::size_t> Entry>
  [[nodiscard]] std::invoke_result_t<Entry, std::size_t, std::size_t> largest_sum(
      Entry entry, bool every_rank = false) const {
    decltype(entry(0, 0)) largest = 0;
    const std::size_t end = every_rank || form_ == form::matrix ? ranks_ : busiest_rank_ + 1;
    for (std::size_t rank = busiest_rank_; rank < end; ++rank) {
      decltype(largest) row = 0;
      decltype(largest) column = 0;
      for (std::size_t peer = 0; peer < ranks_; ++peer) {
        row += entry(rank, peer);
        if (form_ != form::one_row) column += entry(peer, rank);
      }
      largest = std::max({largest, row, column});
    }
    return largest;
  }

  std::string name_;
  std::size_t ranks_;
  std::size_t blocks_ = ranks_;
  form form_ = form::matrix;
  std::vector<int> sides_;
  bool wraps_ = false;
  std::size_t busiest_rank_ = 0;
  std::vector<double> weights_;
  double busiest_ = 0;
  bool scales_ = true;
};

}  // namespace collbench
