// The sizes of one sweep: the registration's, unless the options narrow or replace them.
#pragma once

#include <algorithm>
#include <collbench/detail/plan/options.hpp>
#include <collbench/detail/registry/registry.hpp>
#include <collbench/detail/util/values.hpp>

namespace collbench::detail::plan {

inline usage_error too_many_cases() {
  return usage_error{concat("the sweep has more than ", registry::most_cases, " cases")};
}

inline std::vector<std::size_t> expand(const registry::size_range& range) {
  if (range.first > range.last) {
    throw usage_error(concat("the sweep is empty: it starts at ", format_size(range.first), " and ends at ",
                             format_size(range.last)));
  }
  const bool multiplies = range.factor > 1;
  if (range.first == range.last) return {range.first};
  if (multiplies ? range.first == 0 : range.step == 0) {
    throw usage_error(concat("the sweep is endless: ", multiplies ? "multiplying 0" : "a step of 0",
                             " never reaches ", format_size(range.last)));
  }
  if (!multiplies && (range.last - range.first) / range.step >= registry::most_cases) throw too_many_cases();
  std::vector<std::size_t> sizes{range.first};
  while (multiplies ? sizes.back() <= range.last / range.factor : range.step <= range.last - sizes.back()) {
    sizes.push_back(multiplies ? sizes.back() * range.factor : sizes.back() + range.step);
  }
  return sizes;
}

/// Those that the program has listed. Google Benchmark's calls add to all others.
inline std::vector<std::size_t> listed_sizes(const registry::registration& entry) {
  std::vector<std::size_t> sizes = entry.sizes       ? *entry.sizes
                                   : entry.has_range ? expand(entry.range)
                                                     : std::vector<std::size_t>{};
  sizes.insert(sizes.end(), entry.habits.sizes.begin(), entry.habits.sizes.end());
  if (sizes.size() > registry::most_cases) throw too_many_cases();
  if (entry.habits.sizes.empty()) return sizes;
  std::sort(sizes.begin(), sizes.end());
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

inline std::vector<std::size_t> sizes_for(const registry::registration& entry, const selection_options& asked,
                                          std::vector<std::string>& notes) {
  if (!entry.habits.mistake.empty())
    throw usage_error(concat(entry.collective.name, ": ", entry.habits.mistake));
  if (!asked.sizes.empty()) return asked.sizes;
  const bool both_ends = asked.min_bytes && asked.max_bytes;
  if ((entry.sizes || !entry.habits.sizes.empty()) && !both_ends && !asked.step_bytes && !asked.step_factor) {
    std::vector<std::size_t> sizes = listed_sizes(entry);
    std::erase_if(sizes, [&](std::size_t size) {
      return size < asked.min_bytes.value_or(0) || size > asked.max_bytes.value_or(size);
    });
    return sizes;
  }
  registry::size_range range = entry.range;
  range.first = asked.min_bytes.value_or(std::min(range.first, asked.max_bytes.value_or(range.first)));
  range.last = asked.max_bytes.value_or(asked.min_bytes ? std::max(range.last, range.first) : range.last);
  // A whole nccl-tests command gives nccl-tests' rows, and there the default is to add 1M.
  if (both_ends || asked.step_bytes || asked.step_factor) {
    range.factor = asked.step_factor.value_or(1);
    range.step = asked.step_bytes.value_or(1_MiB);
  }
  if (both_ends && !asked.step_bytes && !asked.step_factor && range.first < range.last) {
    add_once(notes, std::string("as in nccl-tests, -b and -e alone step by 1 MiB; add -f 2 to double"));
  }
  return expand(range);
}

}  // namespace collbench::detail::plan
