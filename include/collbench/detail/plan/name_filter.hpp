// Applies --benchmark_filter as Google Benchmark would.
#pragma once

#include <regex.h>

#include <array>
#include <collbench/detail/util/error.hpp>
#include <collbench/detail/util/text.hpp>
#include <string>

namespace collbench::detail::plan {

/// The regular expression that matches `text`.
[[nodiscard]] inline std::string literal_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (std::string_view("\\.[()*+?{|^$").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

/// A comparison must know all its contenders before it runs, but Google Benchmark reveals its matches one
/// at a time.
class name_filter {
 public:
  explicit name_filter(const std::string& filter) : negative_(filter.starts_with('-')) {
    const std::string expression = filter.empty() || filter == "all" ? "." : filter.substr(negative_ ? 1 : 0);
    if (const int problem = regcomp(&compiled_, expression.c_str(), REG_EXTENDED | REG_NOSUB); problem != 0) {
      std::array<char, 128> why{};
      regerror(problem, &compiled_, why.data(), why.size());
      throw usage_error(
          concat("--benchmark_filter: '", filter, "' is not a regular expression: ", why.data()));
    }
  }
  name_filter(const name_filter&) = delete;
  name_filter& operator=(const name_filter&) = delete;
  ~name_filter() { regfree(&compiled_); }

  [[nodiscard]] bool admits(const std::string& name) const {
    return (regexec(&compiled_, name.c_str(), 0, nullptr, 0) == 0) != negative_;
  }

 private:
  bool negative_;
  regex_t compiled_{};
};

}  // namespace collbench::detail::plan
