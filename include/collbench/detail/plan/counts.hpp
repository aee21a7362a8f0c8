// From the sizes that were asked for to the element counts that run, with notes on what was left out.
#pragma once

#include <collbench/detail/plan/comparison.hpp>
#include <collbench/detail/util/values.hpp>
#include <set>

namespace collbench::detail::plan {

/// A file's matrix that is not scaled is in bytes.
inline void require_whole_elements(const shape& call) {
  const traffic& matrix = *call.traffic;
  for (int from = 0; from < matrix.ranks(); ++from) {
    for (int to = 0; to < matrix.ranks(); ++to) {
      if (const std::size_t bytes = matrix.elements(from, to, 0, 1); bytes % call.width() != 0) {
        throw usage_error(concat("--traffic: the ", bytes, " bytes from rank ", from, " to rank ", to,
                                 " are no whole number of ", info(call.type).name, "; send them with -d u8"));
      }
    }
  }
}

inline std::string sizes_that_round(const std::vector<std::size_t>& sizes) {
  return sizes.size() == 1 ? concat(format_size(sizes[0]), ", which rounds")
                           : concat(sizes.size(), " sizes from ", format_size(sizes.front()), " to ",
                                    format_size(sizes.back()), ", which round");
}

inline std::vector<std::size_t> counts_for_sizes(const registry::collective_spec& collective, shape call,
                                                 std::vector<std::size_t> sizes,
                                                 std::vector<std::string>& notes) {
  if (!collective.has_sizes) return {0};
  if (call.traffic != nullptr && !call.traffic->scales()) {
    require_whole_elements(call);
    return {1};
  }
  std::sort(sizes.begin(), sizes.end());
  std::vector<std::size_t> counts;
  std::vector<std::size_t> empty;
  std::vector<std::size_t> repeated;
  std::set<std::size_t> seen;
  bool beyond_size = false;
  for (const std::size_t size : sizes) {
    if (size > largest_size)
      throw usage_error(
          concat("a size of ", size, " bytes is beyond the limit of ", format_size(largest_size)));
    call.count =
        collective.count(size, call.width(), call.traffic == nullptr ? call.ranks : call.traffic->blocks());
    const std::size_t bytes = collective.bytes(call);
    if (bytes == 0 && collective.checked) {
      empty.push_back(size);
    } else if (!seen.insert(bytes).second) {
      repeated.push_back(size);
    } else {
      counts.push_back(call.count);
      beyond_size = beyond_size || bytes > size;
    }
  }
  if (beyond_size)
    add_once(notes,
             concat(collective.name,
                    ": its rows have the size of its largest buffer, which is more than was asked for"));
  const std::string left_out = concat(collective.name, " ", info(call.type).name, ": left out ");
  if (!empty.empty()) add_once(notes, concat(left_out, sizes_that_round(empty), " to nothing"));
  if (!repeated.empty()) add_once(notes, concat(left_out, sizes_that_round(repeated), " to an earlier size"));
  return counts;
}

}  // namespace collbench::detail::plan
