// The calls that one rank made, as a log or a trace recorded them, and their CSV.
#pragma once

#include <collbench/core/shape.hpp>
#include <collbench/detail/util/figures.hpp>
#include <map>
#include <optional>
#include <span>

namespace collbench::detail {

struct recorded_call {
  std::string_view collective{};  ///< One of our own literals.
  std::size_t bytes = 0;
  std::optional<datatype> type{};
  reduction op = reduction::none;
  int ranks = 0;  ///< 0 if the input does not say.
  int stride = 1;
  int root = 0;
  bool in_place = false;

  bool operator==(const recorded_call&) const = default;
};

struct recording {
  std::vector<recorded_call> calls;
  std::vector<std::size_t> step_starts;         ///< Places in `calls`, if the input marks its steps.
  std::map<std::string, std::size_t> left_out;  ///< How many calls, by the reason.
  std::vector<std::string> notes;

  /// `number` counts from 1.
  void keep_step(std::size_t number) {
    if (number > step_starts.size())
      throw usage_error(
          concat("there is no step ", number, ", since it marks ", counted(step_starts.size(), "step")));
    if (number != step_starts.size()) calls.resize(step_starts[number]);
    calls.erase(calls.begin(), calls.begin() + static_cast<std::ptrdiff_t>(step_starts[number - 1]));
  }
};

inline constexpr std::string_view transfers_left_out = "sends and receives, which are no collective";

/// Our name for a collective of NCCL, PyTorch or AICB, whose names have such words as "_base" around it.
/// Empty if there is none.
inline std::string_view collective_in(std::string_view their_name) {
  const std::string plain = plain_name(their_name);
  for (const std::string_view ours : {"all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast",
                                      "reduce", "gather", "scatter", "barrier"}) {
    if (plain.find(plain_name(ours)) != std::string::npos) return ours;
  }
  return {};
}

/// Refuses a size that no call can have had.
inline std::size_t bytes_of(std::size_t elements, std::size_t each) {
  if (elements > largest_size / each)
    throw usage_error(concat("the call is larger than the limit of ", format_size(largest_size)));
  return elements * each;
}

/// Calls that are alike and follow one another share a row.
inline std::string workload_csv(std::span<const recorded_call> calls) {
  std::string text = "collective,bytes,count,type,op,ranks,stride,root,placement\n";
  for (std::size_t first = 0, end = 0; first < calls.size(); first = end) {
    const recorded_call& c = calls[first];
    while (end < calls.size() && calls[end] == c) ++end;
    text += concat(c.collective, ",", c.bytes, ",", end - first, ",", c.type ? info(*c.type).name : "", ",",
                   c.op == reduction::none ? "" : name_of(c.op), ",", c.ranks == 0 ? "" : concat(c.ranks),
                   ",", c.stride, ",", c.root, c.in_place ? ",in\n" : ",out\n");
  }
  return text;
}

}  // namespace collbench::detail
