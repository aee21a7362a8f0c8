// The program and the shared libraries in this process.
#pragma once

#include <link.h>

#include <collbench/core/text.hpp>
#include <cstring>
#include <span>

namespace collbench::detail {

struct loaded_library {
  std::string path;  ///< Empty for the program.
  std::vector<std::span<const char>> constants{};

  [[nodiscard]] std::string name() const { return path.substr(path.rfind('/') + 1); }

  /// Whether its constants hold `word` as the end of a string, as they must if it asks getenv for it.
  [[nodiscard]] bool mentions(const std::string& word) const {
    return std::any_of(constants.begin(), constants.end(), [&](std::span<const char> part) {
      return memmem(part.data(), part.size(), word.c_str(), word.size() + 1) != nullptr;
    });
  }
};

inline std::vector<loaded_library> loaded_libraries() {
  std::vector<loaded_library> all;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* into) {
        loaded_library& library =
            static_cast<std::vector<loaded_library>*>(into)->emplace_back(loaded_library{object->dlpi_name});
        for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_R | PF_W)) != PF_R) continue;
          // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
          library.constants.emplace_back(reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr),
                                         segment.p_filesz);
        }
        return 0;
      },
      &all);
  return all;
}

}  // namespace collbench::detail
