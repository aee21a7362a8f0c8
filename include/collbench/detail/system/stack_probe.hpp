// Finds out whether a thread stays inside one call of MPI.
#pragma once

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <string>

namespace collbench::detail::system {

/// Samples the stack of the thread that made it, and keeps the outer frames that all samples share. The timer
/// counts that thread's CPU time: MPI spins while it waits, and a thread that sleeps is not woken. A process
/// has one at a time.
class stack_probe {
 public:
  stack_probe() {
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGURG;  // It is ignored by default, and debuggers pass it on.
    event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
    has_timer_ = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) == 0;
  }
  stack_probe(const stack_probe&) = delete;
  stack_probe& operator=(const stack_probe&) = delete;
  ~stack_probe() {
    stop();
    if (has_timer_) timer_delete(timer_);
  }

  void start() {
    if (!has_timer_ || running_) return;
    // The first call loads a library, which a signal handler may not.
    backtrace(first.data(), 1);
    taken = 0;
    struct sigaction action{};
    action.sa_handler = take_sample;
    action.sa_flags = SA_RESTART;
    sigaction(SIGURG, &action, &before_);
    set_period(1'000'000);
    running_ = true;
  }

  void stop() {
    if (!running_) return;
    set_period(0);
    sigaction(SIGURG, &before_, nullptr);
    running_ = false;
  }

  [[nodiscard]] static int samples() { return taken; }

  /// The symbol of the outermost frame in the MPI library that all samples share, which may be nameless.
  /// Empty if they share none.
  [[nodiscard]] static std::string shared_mpi_frame() {
    Dl_info mpi{};
    if (taken == 0 || dladdr(dlsym(RTLD_DEFAULT, "PMPI_Barrier"), &mpi) == 0) return {};
    for (std::size_t i = 0; i < shared; ++i) {
      Dl_info frame{};
      if (dladdr(first[i], &frame) != 0 && frame.dli_fbase == mpi.dli_fbase)
        return frame.dli_sname == nullptr ? "?" : frame.dli_sname;
    }
    return {};
  }

 private:
  using frames = std::array<void*, 128>;

  void set_period(long nanoseconds) {
    const timespec period{.tv_sec = 0, .tv_nsec = nanoseconds};
    const itimerspec repeating{.it_interval = period, .it_value = period};
    timer_settime(timer_, 0, &repeating, nullptr);
  }

  static void take_sample(int /*signal*/) {
    const int saved = errno;
    frames now{};
    const auto depth = static_cast<std::size_t>(backtrace(now.data(), static_cast<int>(now.size())));
    std::reverse(now.data(), now.data() + depth);
    if (taken == 0) first = now;
    const std::size_t most = taken == 0 ? depth : std::min<std::size_t>(depth, shared);
    shared = static_cast<std::size_t>(std::mismatch(now.data(), now.data() + most, first.data()).first -
                                      now.data());
    ++taken;
    errno = saved;
  }

  static inline frames first{};  ///< From the outermost.
  static inline std::atomic<std::size_t> shared;
  static inline std::atomic<int> taken;
  timer_t timer_{};
  bool has_timer_ = false;
  bool running_ = false;
  struct sigaction before_{};
};

}  // namespace collbench::detail::system
