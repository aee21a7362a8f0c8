// The tables from which buffers are filled and checked.
#pragma once

#include <collbench/core/collective.hpp>
#include <collbench/detail/validate/oracle.hpp>
#include <collbench/detail/validate/poison.hpp>
#include <collbench/memory/pattern.hpp>
#include <map>
#include <span>
#include <utility>
#include <vector>

namespace collbench::detail::validate {

/// The tables behind the patterns of one type, operator and group size. They are computed when first
/// needed and serve all sizes. Each is followed by its poison.
class pattern_tables {
 public:
  void select(const shape& s) {
    if (s.type != shape_.type || s.op != shape_.op || s.ranks != shape_.ranks) {
      bytes_.clear();
      index_.clear();
    }
    shape_ = s;
  }

  /// Reductions have a table for each range of ranks. Copies share one, and differ by their keys.
  pattern of(const piece& p) {
    const std::size_t from = p.from * shape_.width();
    if (shape_.op == reduction::none) return {table(0, 0), static_cast<std::uint32_t>(p.first_rank), from};
    return {table(p.first_rank, p.ranks), 0, from};
  }

  static pattern poison_of(pattern right) { return {right.table + 1, right.key, right.from}; }

  /// For scratch, which has no right value.
  pattern poison() { return poison_of({table(0, 0), 0, 0}); }

  /// Differs from rank to rank, so that a message that is too long does not bring the right guard along.
  pattern guard(int rank, std::size_t offset) {
    return {table(0, guards), ~static_cast<std::uint32_t>(rank), offset};
  }

  /// The ranks whose inputs a pattern holds or reduces. There are none for guards.
  [[nodiscard]] piece source_of(const pattern& p) const {
    for (const auto& [ranks, number] : index_) {
      if (number != p.table || ranks.second == guards) continue;
      if (ranks.second == 0) return {.first_rank = static_cast<int>(p.key)};
      return {.first_rank = ranks.first, .ranks = ranks.second};
    }
    return {.ranks = 0};
  }

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

 private:
  static constexpr int guards = -1;

  /// No ranks stands for arbitrary bits.
  [[nodiscard]] std::vector<std::byte> values_of(int first_rank, int ranks) const {
    if (ranks > 0) return oracle(shape_.type, shape_.op, shape_.ranks).table(first_rank, ranks);
    std::uint64_t kept = ~std::uint64_t{0};
    if (ranks == guards && shape_.op != reduction::none && info(shape_.type).is_float) {
      // These guards are tiny, so that whatever is added to one changes it.
      const float_format format(shape_.type);
      kept = format.sign() | (2 * format.smallest_normal() - 1);
    }
    std::vector<std::byte> values(table_bytes);
    for (std::size_t index = 0; index < table_bytes / shape_.width(); ++index) {
      const std::uint64_t bits = mix(2, index);
      set_element(values, index, shape_.width(), (ranks == guards ? ~bits : bits) & kept);
    }
    return values;
  }

  std::uint32_t table(int first_rank, int ranks) {
    const auto [entry, added] =
        index_.try_emplace({first_rank, ranks}, static_cast<std::uint32_t>(2 * index_.size()));
    if (added) {
      const std::size_t width = shape_.width();
      std::vector<std::byte> values = values_of(first_rank, ranks);
      bytes_.insert(bytes_.end(), values.begin(), values.end());
      for (std::size_t index = 0; index < values.size() / width; ++index)
        set_element(values, index, width,
                    poison_for(element_at(values, index, width), shape_.type, shape_.op));
      bytes_.insert(bytes_.end(), values.begin(), values.end());
    }
    return entry->second;
  }

  shape shape_;
  std::vector<std::byte> bytes_;
  std::map<std::pair<int, int>, std::uint32_t> index_;
};

}  // namespace collbench::detail::validate
