// Turns the outcome of a command into the exit status of the process.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <collbench/detail/system/complain.hpp>
#include <collbench/detail/util/error.hpp>
#include <collbench/detail/util/wrong_schedule.hpp>
#include <cstring>
#include <functional>

namespace collbench::detail::app {

/// What `command` throws becomes a message and an exit status, and so does output that did not arrive.
inline int status_of(const std::function<exit_status()>& command) {
  // The next file to be opened would take the place of a closed standard output. Writes to this one fail.
  if (fcntl(STDOUT_FILENO, F_GETFD) < 0) {
    if (const int filler = open("/dev/null", O_RDONLY); filler >= 0) dup2(filler, STDOUT_FILENO);
  }
  try {
    const exit_status status = command();
    const bool flushed = std::fflush(stdout) == 0;
    if (status == exit_status::ok && std::ferror(stdout) != 0)
      throw error(concat("cannot write standard output", flushed ? "" : concat(": ", std::strerror(errno))));
    return static_cast<int>(status);
  } catch (const usage_error& e) {
    system::complain(e.what());
    return static_cast<int>(exit_status::bad_usage);
  } catch (const wrong_schedule& e) {
    system::complain(e.what());
    return static_cast<int>(exit_status::wrong_result);
  } catch (const std::exception& e) {
    system::complain(e.what());
    return static_cast<int>(exit_status::failed);
  }
}

}  // namespace collbench::detail::app
