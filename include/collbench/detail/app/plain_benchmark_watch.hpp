// Ends the job when a plain BENCHMARK() waits in MPI for ranks that do not run it. The watchdog cannot, since
// such a benchmark may take any time.
#pragma once

#include <collbench/detail/system/stack_probe.hpp>
#include <collbench/detail/system/watchdog.hpp>
#include <condition_variable>

namespace collbench::detail::app {

/// Made on the thread that runs Google Benchmark. It probes only after half the limit without a case, so the
/// usual benchmark is never disturbed, and a slow one by a few samples.
class plain_benchmark_watch {
 public:
  /// `limit` is in seconds; 0 waits for ever.
  plain_benchmark_watch(system::watchdog& guard, double limit)
      : guard_(&guard),
        limit_(limit),
        thread_(limit <= 0 || simulated ? std::thread() : std::thread([this] { watch(); })) {}
  plain_benchmark_watch(const plain_benchmark_watch&) = delete;
  plain_benchmark_watch& operator=(const plain_benchmark_watch&) = delete;
  ~plain_benchmark_watch() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    woken_.notify_one();
    if (thread_.joinable()) thread_.join();
  }

  /// Comes before and after each of collbench's own cases, and after a plain benchmark.
  void note_progress(bool in_a_case = false) {
    const std::lock_guard lock(mutex_);
    probe_.stop();
    in_a_case_ = in_a_case;
    ++steps_;
  }

 private:
  static constexpr double tick = 0.02;
  static constexpr int fewest_samples = 50;

  /// Whether Google Benchmark is still at the same thing after that long.
  bool stays_for(std::unique_lock<std::mutex>& lock, double time) {
    const std::size_t before = steps_;
    woken_.wait_for(lock, std::chrono::duration<double>(std::min(time, 1e6)), [this] { return stopping_; });
    return !stopping_ && !in_a_case_ && steps_ == before;
  }

  /// These can take long on large buffers, but wait for nobody.
  static bool may_wait(const std::string& symbol) {
    constexpr std::array local{"MPI_Reduce_local", "MPI_Pack", "MPI_Unpack", "MPI_Type_", "MPI_Alloc_mem"};
    return !symbol.empty() && std::none_of(local.begin(), local.end(), [&](const char* name) {
      return symbol.find(name) != std::string::npos;
    });
  }

  void watch() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      if (!stays_for(lock, limit_ / 2)) continue;
      probe_.start();
      for (int ticks = 1; stays_for(lock, tick); ++ticks) {
        const int samples = probe_.samples();
        const std::string symbol = probe_.shared_mpi_frame();
        if (samples != 0 && !may_wait(symbol)) break;
        if (ticks * tick >= limit_ / 2 && samples >= fewest_samples)
          guard_->end_job(exit_status::timeout, explanation(symbol));
      }
      probe_.stop();
    }
  }

  static std::string explanation(const std::string& symbol) {
    const bool named = symbol.starts_with("MPI_") || symbol.starts_with("PMPI_");
    return concat(
        "timeout: a plain BENCHMARK() or fixture does not return from ",
        named ? symbol.substr(symbol.find('M')) : "a call of MPI",
        ". It runs on rank 0 alone, so the other ranks never make that call.\n"
        "  To time code on all ranks, register it like this:\n"
        "    COLLBENCH(mpi, any_code).code(\"name\", [](comm<mpi>& c, std::size_t bytes) { ... });\n"
        "  If the call is only slow, allow more with -T.");
  }

  system::watchdog* guard_;
  double limit_;
  system::stack_probe probe_;
  std::mutex mutex_;
  std::condition_variable woken_;
  std::size_t steps_ = 0;
  bool in_a_case_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace collbench::detail::app
