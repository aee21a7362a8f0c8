// Which rank's contribution, left out or taken twice, would give the wrong values that were found.
#pragma once

#include <collbench/detail/util/text.hpp>
#include <collbench/detail/validate/pattern_tables.hpp>
#include <optional>
#include <set>

namespace collbench::detail::validate {

/// Each way to get `got` in place of the reduction of those ranks' inputs, at that index of their tables.
inline std::set<std::string> explain_reduction(const shape& call, const piece& source, std::size_t index,
                                               std::uint64_t got) {
  const oracle values(call.type, call.op, call.ranks);
  const bool averages = call.op == reduction::avg;
  using partial = std::optional<long double>;
  const auto joined = [&](partial a, partial b) {
    if (!a || !b) return a ? a : b;
    long double result = *a;
    const long double other = *b;
    with_operator(averages ? reduction::sum : call.op,
                  [&]<class Op>(Op) { result = combine<Op::value>(result, other); });
    return partial(result);
  };
  const auto gives_it = [&](partial reduced) {
    const long double value = reduced.value_or(0) / (averages ? source.ranks : 1);
    return reduced && decode(got, call.type) == (info(call.type).is_float ? value : std::trunc(value));
  };
  const auto ranks = static_cast<std::size_t>(source.ranks);
  const auto input = [&](std::size_t i) {
    return decode(values.element(source.first_rank + static_cast<int>(i), 1, index), call.type);
  };
  std::vector<partial> from(ranks + 1);
  for (std::size_t i = ranks; i-- != 0;) from[i] = joined(input(i), from[i + 1]);

  std::set<std::string> ways;
  partial before;
  for (std::size_t i = 0; i < ranks; before = joined(before, input(i++))) {
    const int rank = source.first_rank + static_cast<int>(i);
    if (gives_it(joined(before, from[i + 1])))
      ways.insert(concat("rank ", rank, "'s contribution is missing"));
    if (gives_it(joined(from[0], input(i)))) ways.insert(concat("rank ", rank, "'s contribution is doubled"));
    // Of two ranks, that is the same as the other's being missing.
    if (ranks > 2 && gives_it(input(i)))
      ways.insert(concat("all contributions but rank ", rank, "'s are missing"));
  }
  return ways;
}

/// Narrows the explanations of the first wrong element down to those that fit the next ones too.
class common_explanation {
 public:
  common_explanation(const pattern_tables& tables, const shape& call, std::uint32_t salt)
      : tables_(&tables), call_(call), salt_(salt) {}

  /// The element with that `index` holds `got`, and should hold what the pattern has at byte `at`.
  void add(std::size_t index, const pattern& right, std::size_t at, std::uint64_t got) {
    if (settled_) return;
    std::set<std::string> ways = explain(right, at, got);
    if (explained_ == 0) first_index_ = index;
    if (explained_ != 0) std::erase_if(ways, [this](const std::string& way) { return !ways_.contains(way); });
    if (!ways.empty()) ++explained_;
    settled_ = ways.empty() || explained_ == 32;
    if (!ways.empty()) ways_ = std::move(ways);
  }

  /// Empty unless one explanation is left, and it fits too many bits for chance.
  [[nodiscard]] std::string in_words() const {
    const int needed = 48 - std::countl_zero(static_cast<std::uint32_t>(call_.ranks));
    if (ways_.size() != 1 || explained_ * info(call_.type).exact_bits < needed) return {};
    return concat("; at index ", first_index_, ", ", *ways_.begin());
  }

 private:
  [[nodiscard]] std::set<std::string> explain(pattern right, std::size_t at, std::uint64_t got) const {
    const std::size_t width = call_.width();
    const piece source = tables_->source_of(right);
    if (source.ranks == 0) return {};
    if (call_.op != reduction::none)
      return explain_reduction(call_, source, table_offset(right, salt_, at) % table_bytes / width, got);
    const auto element_of = [&](int rank) {
      right.key = static_cast<std::uint32_t>(rank);
      return element_at(tables_->bytes(), table_offset(right, salt_, at) / width, width);
    };
    std::set<std::string> ways;
    if (got == poison_for(element_of(source.first_rank), call_.type, call_.op))
      ways.insert(concat("rank ", source.first_rank, "'s contribution is missing"));
    for (int rank = 0; rank < call_.ranks; ++rank) {
      if (got == element_of(rank))
        ways.insert(
            concat("rank ", rank, "'s contribution is in the place of rank ", source.first_rank, "'s"));
    }
    return ways;
  }

  const pattern_tables* tables_;
  shape call_;
  std::uint32_t salt_;
  std::set<std::string> ways_;
  std::size_t first_index_ = 0;
  int explained_ = 0;
  bool settled_ = false;
};

}  // namespace collbench::detail::validate
