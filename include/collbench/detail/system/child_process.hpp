// Runs one command at a time, without a shell, and never leaves it behind.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <collbench/detail/util/clock.hpp>
#include <collbench/detail/util/error.hpp>
#include <collbench/detail/util/text.hpp>
#include <csignal>
#include <cstring>
#include <functional>
#include <optional>

namespace collbench::detail::system {

/// A variable without a value is removed.
using environment_changes = std::vector<std::pair<std::string, std::optional<std::string>>>;

struct command {
  std::vector<std::string> words;
  environment_changes environment{};
  std::string directory{};
};

/// Replaces this process. It returns only on failure, with errno set.
inline void execute(command& c) {
  for (const auto& [name, value] : c.environment)
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  if (c.directory.empty() || chdir(c.directory.c_str()) == 0)
    execvp(c.words[0].c_str(), pointers_to(c.words).data());
}

inline constexpr int not_started = 127;
/// In place of a log: the child writes where this process does.
inline constexpr int same_outputs = -1;

struct ended_child {
  int status = 0;  ///< 128 plus the number of a signal that ended it.
  bool timed_out = false;
  bool interrupted = false;  ///< This process was asked to stop.
  double seconds = 0;
};

/// While it lives, the signals that ask this process to stop wait for run() to take them.
class child_runner {
 public:
  child_runner() {
    sigemptyset(&awaited_);
    for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction present{};
      sigaction(number, nullptr, &present);
      // Under nohup, SIGHUP stays ignored.
      if (number != SIGHUP || present.sa_handler != SIG_IGN) sigaddset(&awaited_, number);
    }
    sigprocmask(SIG_BLOCK, &awaited_, &before_);
  }
  child_runner(const child_runner&) = delete;
  child_runner& operator=(const child_runner&) = delete;
  ~child_runner() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

  /// Both its outputs go to the open file `log`. It is ended early once `has_served` says so.
  [[nodiscard]] ended_child run(command c, int log, double timeout,
                                const std::function<bool()>& has_served = {}) const {
    const clock::time_point start = clock::now();
    const pid_t child = new_process();
    if (child == 0) {
      leave_terminal(log);
      become(c);
    }
    ended_child ended;
    int status = 0;
    for (double deadline = timeout; waitpid(child, &status, WNOHANG) == 0;) {
      const timespec a_while{.tv_sec = 0, .tv_nsec = 200'000'000};
      const int received = sigtimedwait(&awaited_, nullptr, &a_while);
      const bool asked_to_stop = received > 0 && received != SIGCHLD;
      // First the launcher gets some seconds to end its ranks.
      const bool again = ended.interrupted || ended.timed_out;
      if (!again && has_served && has_served()) deadline = 0;
      if (!asked_to_stop && seconds_since(start) < deadline) continue;
      kill(again ? -child : child, again ? SIGKILL : SIGTERM);
      (asked_to_stop ? ended.interrupted : ended.timed_out) = true;
      deadline = seconds_since(start) + 5;
    }
    ended.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    ended.seconds = seconds_since(start);
    return ended;
  }

  /// For a program that the user talks to. The signals from the terminal are that program's.
  void run_on_terminal(command c) const {
    const pid_t child = new_process();
    if (child == 0) become(c);
    for (int status = 0; waitpid(child, &status, WNOHANG) == 0;) {
      const timespec a_while{.tv_sec = 0, .tv_nsec = 200'000'000};
      const int received = sigtimedwait(&awaited_, nullptr, &a_while);
      if (received == SIGTERM || received == SIGHUP) kill(child, received);
    }
  }

  /// With the start of what it prints.
  [[nodiscard]] std::pair<ended_child, std::string> run_briefly(
      const command& c, double timeout, const std::function<bool()>& has_served = {}) const {
    const int file = memfd_create("output", MFD_CLOEXEC);
    const ended_child ended = run(c, file, timeout, has_served);
    std::string text(4096, '\0');
    text.resize(static_cast<std::size_t>(std::max<ssize_t>(pread(file, text.data(), text.size(), 0), 0)));
    close(file);
    return {ended, text};
  }

  [[nodiscard]] std::string output_of(const command& c) const {
    const auto [ended, text] = run_briefly(c, 30);
    if (ended.status != 0)
      throw usage_error(concat(join(c.words, " "), " failed: ", text.substr(0, text.find('\n'))));
    return text;
  }

 private:
  static pid_t new_process() {
    const pid_t child = fork();
    if (child < 0) throw error(concat("cannot start a process: ", std::strerror(errno)));
    return child;
  }

  static void leave_terminal(int log) {
    setpgid(0, 0);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    if (log == same_outputs) return;
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
  }

  [[noreturn]] void become(command& c) const {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, &before_, nullptr);
    execute(c);
    dprintf(STDERR_FILENO, "cannot start %s: %s\n", c.words[0].c_str(), std::strerror(errno));
    _exit(not_started);
  }

  sigset_t awaited_{};
  sigset_t before_{};
};

}  // namespace collbench::detail::system
