#pragma once

#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <collbench/core/units.hpp>
#include <cstring>
#include <fstream>

namespace collbench::detail {

inline std::string read_text_file(const std::string& path, std::size_t longest) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  const auto require_short = [&](std::size_t bytes) {
    if (bytes > longest)
      throw usage_error(concat(path, " is longer than the limit of ", format_size(longest)));
  };
  if (struct stat found{}; stat(path.c_str(), &found) == 0) {
    require_short(static_cast<std::size_t>(found.st_size));
    text.reserve(static_cast<std::size_t>(found.st_size));
  }
  for (std::array<char, 64_KiB> block{}; file.read(block.data(), block.size()) || file.gcount() != 0;) {
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
    require_short(text.size());
  }
  if (!file.eof()) throw usage_error(concat("cannot read ", path, ": ", std::strerror(errno)));
  return text;
}

}  // namespace collbench::detail
