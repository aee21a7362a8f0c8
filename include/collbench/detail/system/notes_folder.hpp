// A temporary folder in which a process and the ranks that it starts leave short notes for each other.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <collbench/detail/util/environment.hpp>
#include <collbench/detail/util/error.hpp>
#include <collbench/detail/util/text.hpp>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace collbench::detail::system {

class notes_folder {
 public:
  static constexpr const char* variable = "COLLBENCH_NOTES";

  /// That of the process that started this rank. It does not exist if none did, or on another host.
  notes_folder() : path_(environment(variable).value_or("")) {
    if (access(path_.c_str(), W_OK) != 0) path_.clear();
  }

  /// A new one, which goes with this object.
  explicit notes_folder(std::string_view prefix)
      : path_(concat(environment("TMPDIR").value_or("/tmp"), "/", prefix, "-XXXXXX")), owned_(true) {
    if (mkdtemp(path_.data()) == nullptr)
      throw error(
          concat("cannot create ", path_, ": ", std::strerror(errno), "; set TMPDIR to another folder"));
  }

  notes_folder(const notes_folder&) = delete;
  notes_folder& operator=(const notes_folder&) = delete;
  ~notes_folder() {
    if (std::error_code ignored; owned_) std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] bool exists() const { return !path_.empty(); }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// A note ends with a null character, so that it can replace a longer one in a single write.
  void write(std::string_view name, const std::string& text) const {
    if (!exists()) return;
    const int file = open(concat(path_, "/", name).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    const bool written =
        file >= 0 && ::write(file, text.c_str(), text.size() + 1) > static_cast<ssize_t>(text.size());
    if (file >= 0) close(file);
    if (!written) throw error(concat("cannot write in ", path_, "; set TMPDIR to another folder"));
  }

  /// Empty if there is none.
  [[nodiscard]] std::string read(std::string_view name) const {
    std::string text;
    if (exists()) std::getline(std::ifstream(concat(path_, "/", name)), text, '\0');
    return text;
  }

 private:
  std::string path_;
  bool owned_ = false;
};

}  // namespace collbench::detail::system
