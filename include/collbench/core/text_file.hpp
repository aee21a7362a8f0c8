#pragma once

#include <array>
#include <cerrno>
#include <collbench/core/units.hpp>
#include <cstring>
#include <fstream>

namespace collbench::detail {

inline std::string read_text_file(const std::string& path, std::size_t longest) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::array<char, 64_KiB> block{}; file.read(block.data(), block.size()) || file.gcount() != 0;) {
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
    if (text.size() > longest)
      throw usage_error(concat(path, " is longer than the limit of ", format_size(longest)));
  }
  if (!file.eof()) throw usage_error(concat("cannot read ", path, ": ", std::strerror(errno)));
  return text;
}

}  // namespace collbench::detail
