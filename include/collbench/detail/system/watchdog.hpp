// Notices a hang, a signal or an error on one rank, and has the job ended. Each rank has a thread that
// sleeps and reads the progress table, for which it needs no MPI.
#pragma once

#include <fmt/format.h>

#include <collbench/detail/system/hang_report.hpp>
#include <collbench/detail/system/job_ending.hpp>
#include <mutex>
#include <thread>
#include <utility>

namespace collbench::detail::system {

class watchdog {
 public:
  using last_words = job_ending::last_words;

  /// `limit` is in seconds without progress; 0 waits for ever. A simulator finds deadlocks by itself.
  watchdog(const control_plane& control, double limit, last_words save)
      : progress_(control.host()),
        mine_(&progress_.entries()[static_cast<std::size_t>(control.host().rank())]),
        host_(control),
        ending_(control, progress_, std::move(save)),
        limit_(limit),
        thread_(simulated ? std::thread() : std::thread([this] { watch(); })) {}
  watchdog(const watchdog&) = delete;
  watchdog& operator=(const watchdog&) = delete;
  ~watchdog() {
    stopping_ = true;
    stop_signals::wake();
    if (thread_.joinable()) thread_.join();
  }

  /// Names the contenders that the ranks are about to run.
  void begin_case(std::vector<std::string> names, double limit) {
    const std::lock_guard lock(names_mutex_);
    names_ = std::move(names);
    limit_ = limit;
    at_ = {};
    error_code_ = 0;
    enter(phase::prepare);
  }

  void warming_up(bool is) { at_.warming_up = is; }

  /// While it is set, enter() calls `send` now and then, and never between a sample's start and its end.
  void on_heartbeat(std::function<void()> send) {
    send_heartbeat_ = std::move(send);
    since_heartbeat_ = 0;
  }

  /// Around a call, one store to this rank's own cache line.
  void enter(phase now, std::size_t contender = 0) {
    at_ = {at_.step + 1, static_cast<std::uint16_t>(contender), now, at_.warming_up};
    mine_->at.store(at_, std::memory_order_relaxed);
    if (now != phase::arrive && now != phase::call && now != phase::leave) send_heartbeat_if_due();
  }

  /// This rank's call has returned that error, and the next phase is `leave`. If the other ranks do not
  /// follow it out of the call, the job ends with the error, and not much later as a hang.
  void note_error(int code) {
    error_step_ = at_.step + 1;
    error_code_ = code;
  }

  /// For an error that the other ranks may know nothing of. No destructor runs, since they are collective.
  [[noreturn]] void end_job(exit_status status, std::string_view reason) {
    const bool in_a_case = at_.now != phase::idle && at_.now != phase::elsewhere;
    ending_.announce(status, in_a_case ? concat(case_name(at_), ": rank ", host_.own_rank, ": ", reason)
                                       : std::string(reason));
    if constexpr (simulated) {
      complain(progress_.end().message.data());
      PMPI_Abort(MPI_COMM_WORLD, static_cast<int>(status));
    }
    stop_signals::wake();
    for (;;) pause();
  }

  /// Runs `work`, and ends the job if it throws.
  template <std::invocable F>
  auto or_end_job(F work) {
    try {
      return work();
    } catch (const usage_error& e) {
      end_job(exit_status::bad_usage, e.what());
    } catch (const std::exception& e) {
      end_job(exit_status::failed, e.what());
    } catch (...) {
      end_job(exit_status::failed, "an exception that is no std::exception");
    }
  }

 private:
  static constexpr std::chrono::milliseconds tick{100};

  void send_heartbeat_if_due() {
    if (!send_heartbeat_ || since_heartbeat_ * seconds(tick) < std::max(limit_ / 4, 0.5)) return;
    since_heartbeat_ = 0;
    send_heartbeat_();
  }

  void watch() {
    std::vector<position> seen(host_.ranks.size());
    std::vector<std::uint32_t> pulses(host_.ranks.size());
    std::vector<int> silent_ticks(host_.ranks.size());
    bool located = false;
    // Counted in ticks, so that the time a job spends suspended is no hang.
    for (double stalled = 0; !stopping_;) {
      stop_signals::sleep(tick);
      ++mine_->pulse;
      ++since_heartbeat_;
      ending_.save_after_crash();
      if (!stop_signals::received().empty())
        ending_.announce(exit_status::failed, ending_.why_stopped(), true);
      if (progress_.end().status != 0) ending_.leave();

      bool progress = false;
      bool all_run = true;
      for (std::size_t i = 0; i < seen.size(); ++i) {
        const position now = progress_.entries()[i].at;
        const std::uint32_t pulse = progress_.entries()[i].pulse;
        silent_ticks[i] = std::exchange(pulses[i], pulse) == pulse ? silent_ticks[i] + 1 : 0;
        const bool runs = silent_ticks[i] < 10;
        progress = std::exchange(seen[i], now) != now || (runs && now.now == phase::elsewhere) || progress;
        all_run = all_run && (runs || silent_ticks[i] * seconds(tick) < limit_ / 2);
      }
      stalled = progress ? 0 : stalled + seconds(tick);
      const double limit = limit_;
      located = located && !progress;
      report_lone_error(stalled, limit);
      if (limit <= 0 || stalled < limit) continue;
      const patience wait =
          patience_of(seen, {.limit = limit, .all_run = all_run, .alone = !host_.has_other_hosts()});
      // Rank 0 cannot ask, since MPI may be what hangs, so each other host speaks for itself.
      if (!host_.has_rank_0() && !wait.for_other_hosts && host_.speaks() && !std::exchange(located, true))
        complain(fmt::format("no progress for {:.3g} s on host {}{}", stalled, host_.name,
                             positions_text(host_, seen)));
      // Rank 0 holds the results, so the others leave the verdict to it for as long as it may be alive.
      if (stalled >= wait.seconds + (host_.own_rank == 0 ? 0 : host_.has_rank_0() ? 2 : setup_seconds)) {
        ending_.announce(exit_status::timeout,
                         hang_text(host_, seen, stalled, wait, case_name(furthest_behind(seen))));
        ending_.leave();
      }
    }
  }

  void report_lone_error(double stalled, double limit) {
    const position own = mine_->at;
    if (error_code_ == 0 || own.step != error_step_ || stalled < (limit > 0 ? std::min(limit / 2, 5.0) : 5.0))
      return;
    const std::string text =
        concat(case_name(own), ": rank ", host_.own_rank, ": the function returned error ",
               error_code_.exchange(0), ", and other ranks are still in the call");
    limit > 0 ? ending_.announce(exit_status::failed, text) : complain(text);
  }

  /// For a signal handler, so without a lock.
  [[nodiscard]] const std::string* case_in_call() const {
    return at_.now == phase::call && at_.contender < names_.size() ? &names_[at_.contender] : nullptr;
  }

  std::string case_name(position at) {
    const std::lock_guard lock(names_mutex_);
    return at.contender < names_.size() ? names_[at.contender] : "the set-up";
  }

  stop_signals signals_;
  progress_table progress_;
  progress_table::entry* mine_;
  position at_;
  host_ranks host_;
  job_ending ending_;
  std::function<void()> send_heartbeat_;
  std::atomic<std::uint32_t> since_heartbeat_ = 0;  ///< In ticks.
  std::mutex names_mutex_;
  std::vector<std::string> names_;
  crash_signals crashes_{[this](int number) { ending_.report_crash(number, case_in_call()); }};
  std::atomic<int> error_code_ = 0;
  std::atomic<std::uint32_t> error_step_ = 0;
  std::atomic<double> limit_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace collbench::detail::system
