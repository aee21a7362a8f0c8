// What --check-only learns about a contender's arithmetic that is neither right nor wrong.
#pragma once

#include <collbench/detail/util/text.hpp>
#include <optional>
#include <string>
#include <vector>

namespace collbench::detail::model {

struct value_properties {
  // Whether results that need rounding have the same bits. Absent where nothing could be compared.
  std::optional<bool> same_on_every_rank{};
  std::optional<bool> same_on_every_run{};
  std::optional<bool> same_at_every_size{};
  std::vector<std::string> special_values{};  ///< What it does where MPI and NCCL leave the result open.
};

/// At most two lines.
inline std::vector<std::string> in_words(const value_properties& p) {
  std::vector<std::string> answers;
  const auto answer = [&](std::string_view question, std::optional<bool> same) {
    if (same.has_value()) answers.push_back(concat(question, *same ? ": yes" : ": no"));
  };
  answer("on every rank", p.same_on_every_rank);
  answer("on every run", p.same_on_every_run);
  answer("at every size", p.same_at_every_size);
  std::vector<std::string> lines;
  if (!answers.empty()) lines.push_back("same bits " + join(answers, ", "));
  if (!p.special_values.empty()) lines.push_back("special values: " + join(p.special_values, "; "));
  return lines;
}

}  // namespace collbench::detail::model
