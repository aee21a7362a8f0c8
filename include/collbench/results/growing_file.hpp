#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <collbench/core/error.hpp>
#include <collbench/core/text.hpp>
#include <cstring>
#include <string>
#include <string_view>

namespace collbench::detail {

/// Throws unless `path` could be written. It neither creates nor empties a file.
inline void require_writable(const std::string& path) {
  struct stat found{};
  const std::size_t slash = path.rfind('/');
  const std::string folder = slash == std::string::npos ? "." : path.substr(0, slash + 1);
  if (stat(path.c_str(), &found) != 0) {
    if (errno == ENOENT && access(folder.c_str(), W_OK | X_OK) == 0) return;
  } else if (S_ISDIR(found.st_mode)) {
    errno = EISDIR;
  } else if (access(path.c_str(), W_OK) == 0) {
    return;
  }
  throw usage_error(concat("cannot write ", path, ": ", std::strerror(errno)));
}

/// A text file that is whole after every append, because each one rewrites the closing text behind it.
/// So a process that is killed leaves a valid file. A pipe gets its closing text once, at the end.
class growing_file {
 public:
  /// An empty path stands for standard output.
  explicit growing_file(const std::string& path)
      : name_(path.empty() ? "standard output" : path),
        descriptor_(path.empty() ? dup(STDOUT_FILENO)
                                 : open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
    struct stat found{};
    if (descriptor_ < 0 || fstat(descriptor_, &found) != 0) fail();
    seekable_ = !path.empty() && S_ISREG(found.st_mode);
  }
  growing_file(const growing_file&) = delete;
  growing_file& operator=(const growing_file&) = delete;
  ~growing_file() { close(descriptor_); }

  void append(std::string_view text, std::string_view closing = {}) {
    if (!seekable_ || closing.empty()) {
      put(text, body_);
    } else {
      std::string tail = concat(text, closing);
      // Spaces claim the room first, so that a full disk cannot cut the closing text short.
      if (body_ + tail.size() > size_) put(std::string(body_ + tail.size() - size_, ' '), size_);
      tail.resize(size_ - body_, ' ');
      put(tail, body_);
    }
    body_ += text.size();
  }

  void finish(std::string_view closing) { seekable_ ? append({}, closing) : append(closing); }

 private:
  void put(std::string_view text, std::size_t at) {
    while (!text.empty()) {
      const ssize_t written = seekable_
                                  ? pwrite(descriptor_, text.data(), text.size(), static_cast<off_t>(at))
                                  : write(descriptor_, text.data(), text.size());
      if (written < 0 && errno == EINTR) continue;
      if (written < 0) fail();
      text.remove_prefix(static_cast<std::size_t>(written));
      at += static_cast<std::size_t>(written);
      size_ = std::max(size_, at);
    }
  }

  [[noreturn]] void fail() const {
    const std::string message = concat("cannot write ", name_, ": ", std::strerror(errno));
    if (size_ == 0) throw usage_error(message);
    throw error(message);
  }

  std::string name_;
  int descriptor_;
  bool seekable_ = false;
  std::size_t body_ = 0;
  std::size_t size_ = 0;
};

}  // namespace collbench::detail
