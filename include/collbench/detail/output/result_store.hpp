// Keeps the results of one cycle for the tables, the aggregates and the fitted curves.
#pragma once

#include <collbench/detail/output/conclusions.hpp>
#include <collbench/detail/plan/comparison.hpp>
#include <span>

namespace collbench::detail::output {

/// The results of one comparison, by contender and then by repetition.
using comparison_results = std::vector<std::vector<model::result>>;

class result_store {
 public:
  result_store(std::span<const plan::comparison> comparisons, const plan::benchmark_flags& flags)
      : all_(comparisons.size()) {
    for (const plan::comparison& each : comparisons)
      expected_ +=
          static_cast<std::size_t>(repetitions_.emplace_back(flags.repetitions_for(each.calling.settings)));
  }

  /// One repetition of a comparison, with a result for each contender.
  comparison_results& add(std::size_t index, std::vector<model::result> contenders) {
    comparison_results& found = all_[index];
    found.resize(contenders.size());
    for (std::size_t c = 0; c < contenders.size(); ++c) found[c].push_back(std::move(contenders[c]));
    ++added_;
    return found;
  }

  [[nodiscard]] const comparison_results& of(std::size_t index) const { return all_[index]; }

  [[nodiscard]] bool is_complete(std::size_t index) const {
    return !all_[index].empty() && std::cmp_greater_equal(all_[index][0].size(), repetitions_[index]);
  }

  /// Repetitions of comparisons.
  [[nodiscard]] std::size_t added() const { return added_; }
  [[nodiscard]] std::size_t expected() const { return expected_; }

  [[nodiscard]] std::vector<model::sweep_curve> curves() const {
    std::map<std::string, std::vector<model::result>> sweeps;
    for (const comparison_results& found : all_) {
      for (const std::vector<model::result>& repetitions : found) {
        const model::result r = model::representative(repetitions);
        if (r.ended == model::case_status::measured && r.ranks > 1) sweeps[r.key.stem()].push_back(r);
      }
    }
    std::vector<model::sweep_curve> fitted;
    for (const auto& [name, by_size] : sweeps) {
      if (by_size.size() > 1) fitted.push_back(curve_of(name, by_size));
    }
    return fitted;
  }

 private:
  std::vector<comparison_results> all_;
  std::vector<int> repetitions_;
  std::size_t expected_ = 0;
  std::size_t added_ = 0;
};

}  // namespace collbench::detail::output
