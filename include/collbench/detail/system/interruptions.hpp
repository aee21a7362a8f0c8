// Makes a thread slow in the middle of whatever it does, as a busy host would.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <collbench/detail/util/clock.hpp>
#include <collbench/detail/util/error.hpp>
#include <csignal>
#include <ctime>

namespace collbench::detail::system {

/// While it lives, a timer's signal puts the thread that made it to sleep again and again. The pauses get
/// rarer, so that they add some milliseconds however long the work is. A process has one at a time.
class interruptions {
 public:
  interruptions() {
    if constexpr (simulated) return;
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGURG;  // It is ignored by default, and debuggers pass it on.
    event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) throw error("cannot create a timer");
    struct sigaction action{};
    action.sa_handler = pause_thread;
    action.sa_flags = SA_RESTART;
    sigaction(SIGURG, &action, &before_);
    nanoseconds_between = 10'000;
    set_timer();
  }
  interruptions(const interruptions&) = delete;
  interruptions& operator=(const interruptions&) = delete;
  ~interruptions() {
    if constexpr (simulated) return;
    timer_delete(timer);
    sigaction(SIGURG, &before_, nullptr);
  }

 private:
  static void set_timer() {
    const long next = nanoseconds_between;
    if (next > 500'000'000) return;
    nanoseconds_between = next + next / 16;
    const itimerspec once{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_nsec = next}};
    timer_settime(timer, 0, &once, nullptr);
  }

  static void pause_thread(int /*signal*/) {
    const int saved = errno;
    sleep_for(std::chrono::microseconds(50));
    set_timer();
    errno = saved;
  }

  static inline timer_t timer{};
  static inline std::atomic<long> nanoseconds_between;
  struct sigaction before_{};
};

}  // namespace collbench::detail::system
