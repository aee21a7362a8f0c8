// A GPU that the host plays: its stream is a queue of functions, and its clock counts what they say they
// take.
#pragma once

#include <collbench/collbench.hpp>
#include <collbench/transport/mpi.hpp>
#include <cstdio>
#include <deque>
#include <functional>

namespace support {

class mock_stream final : public collbench::detail::device_clock {
 public:
  /// `work` returns its seconds. With a full queue, the host waits.
  void queue(std::function<double()> work) {
    queued_.push_back(std::move(work));
    if (!held_ || queued_.size() > 100) finish();
  }

  void finish() {
    if (std::exchange(held_, false)) gave_up_ = true;
    for (; !queued_.empty(); queued_.pop_front()) now_ += queued_.front()();
  }

  [[nodiscard]] bool held() const { return held_; }

  [[nodiscard]] double seconds_since_release() const { return collbench::detail::seconds_since(released_); }

  /// Whether this is the first work since the cache was emptied.
  bool finds_cache_cold() { return std::exchange(cold_, false); }

  [[nodiscard]] double tick() const override { return 32e-9; }
  [[nodiscard]] bool reached_hold() const override { return true; }
  [[nodiscard]] bool gave_up() const override { return gave_up_; }

  void hold(void* /*stream*/, double /*patience*/) override {
    held_ = true;
    gave_up_ = false;
  }

  void release() override {
    held_ = false;
    released_ = collbench::detail::clock::now();
  }

  void start(void* /*stream*/) override { read_into(start_); }
  void stop(void* /*stream*/) override { read_into(stop_); }
  double elapsed() override { return stop_ - start_; }
  void empty_cache(void* /*stream*/) override { cold_ = true; }
  void synchronise(void* /*stream*/) override { finish(); }

  void scramble(void* /*stream*/, const collbench::detail::scrambling& memory) override {
    queue([memory] {
      for (std::size_t row = 0; row < memory.rows; ++row) {
        for (std::size_t byte = 0; byte < memory.bytes; ++byte) memory.apply(row, byte);
      }
      return 1.0;
    });
  }

 private:
  void read_into(double& reading) {
    queue([this, &reading] {
      reading = now_;
      return 0.0;
    });
  }

  std::deque<std::function<double()>> queued_;
  bool held_ = false;
  bool gave_up_ = false;
  bool cold_ = false;
  collbench::detail::clock::time_point released_;
  double now_ = 0;
  double start_ = 0;
  double stop_ = 0;
};

class mock_gpu_memory final : public collbench::detail::memory_space {
  using bytes = std::span<const std::byte>;

 public:
  static constexpr collbench::detail::memory_traits traits{
      .name = "mock",
      .gpu_api = "mock",
      .pipelined_by_default = true,
      .alignment = 64,
      .sample_bytes = 0,
      .fewest_calls = 20,
      .most_calls = 20,
      .slot_window = 1 << 20,
      .gpu_address = [](int /*local_rank*/) { return std::string("0000:01:00.0"); },
      .select_gpu = [](int /*local_rank*/) {}};

  explicit mock_gpu_memory(const collbench::detail::memory_request& request) : host_(request) {}

  [[nodiscard]] std::string device() const override { return "mock GPU"; }
  [[nodiscard]] bool shared() const override { return false; }
  [[nodiscard]] std::size_t capacity() const override { return host_.capacity(); }
  std::byte* reserve(std::size_t size) override { return host_.reserve(size); }
  void load(bytes tables, std::span<const collbench::detail::segment> segments) override {
    host_.load(tables, segments);
  }
  const std::byte* run(const collbench::detail::pass& p) override { return host_.run(p); }
  void read(std::span<std::byte> into, const std::byte* from) override { host_.read(into, from); }
  void write(std::byte* to, bytes from) override { host_.write(to, from); }
  std::vector<const std::byte*> place_streams(
      std::span<const collbench::detail::stream_source> /*streams*/) override {
    return {};
  }
  void load_streams(std::span<const collbench::detail::stream_segment> /*segments*/) override {}
  collbench::detail::stream_errors run_streams(const collbench::detail::stream_pass& /*p*/) override {
    return {};
  }
  void start_computing(std::size_t /*steps*/) override {}
  void finish_computing() override {}

  mock_stream* own_clock() override { return &stream_; }
  void push_range(const char* name) override { std::printf("push %s\n", name); }
  void pop_range() override { std::puts("pop"); }

  static bool reduces(collbench::datatype /*type*/) { return true; }

 private:
  collbench::host_memory host_;
  mock_stream stream_;
};

class mock_gpu {
 public:
  static constexpr std::string_view name = "mock_gpu";
  using memory = mock_gpu_memory;

  mock_gpu(const collbench::group& /*ranks*/, memory& space) : stream_(space.own_clock()) {}

  [[nodiscard]] mock_stream* stream() const { return stream_; }

  void wait() {
    stream_->finish();
    for (; !left_for_wait.empty(); left_for_wait.pop_front()) left_for_wait.front()();
  }

  std::deque<std::function<double()>> left_for_wait;

 private:
  mock_stream* stream_;
};

/// An all-reduce or a barrier, whose `work` takes 5 µs on the device, or 8 µs with a cold cache.
class on_mock_gpu {
 public:
  using work = const std::function<double()>&;

  on_mock_gpu(std::string_view called, void (*how)(mock_gpu&, work)) : name(called), how_(how) {}

  void operator()(collbench::comm<mock_gpu>& c, collbench::call<collbench::all_reduce<float>> a) const {
    how_(c.link(), [a, stream = c.link().stream()] {
      MPI_Allreduce(a.in.data(), a.out.data(), static_cast<int>(a.count), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
      return stream->finds_cache_cold() ? 8e-6 : 5e-6;
    });
  }

  void operator()(collbench::comm<mock_gpu>& c, collbench::call<collbench::barrier> /*nothing*/) const {
    how_(c.link(), [stream = c.link().stream()] {
      MPI_Barrier(MPI_COMM_WORLD);
      return stream->seconds_since_release();
    });
  }

  std::string_view name;

 private:
  void (*how_)(mock_gpu&, work);
};

inline void add_mock_gpu_sweeps() {
  using work = on_mock_gpu::work;
  const on_mock_gpu queued("queued", [](mock_gpu& gpu, work call) { gpu.stream()->queue(call); });
  const on_mock_gpu on_host("on_host", [](mock_gpu& /*gpu*/, work call) { call(); });
  collbench::add<mock_gpu, collbench::barrier>().algorithms(queued, on_host);
  collbench::add<mock_gpu, collbench::all_reduce<float>>().algorithms(
      queued, on_host,
      on_mock_gpu("in_wait", [](mock_gpu& gpu, work call) { gpu.left_for_wait.push_back(call); }),
      on_mock_gpu("does_nothing", [](mock_gpu& /*gpu*/, work /*call*/) {}),
      on_mock_gpu("many_launches",
                  [](mock_gpu& gpu, work call) {
                    gpu.stream()->queue(call);
                    for (int i = 0; i < 10; ++i) gpu.stream()->queue([] { return 0.03e-6; });
                  }),
      on_mock_gpu("waits",
                  [](mock_gpu& gpu, work call) {
                    gpu.stream()->queue(call);
                    gpu.wait();
                  }),
      on_mock_gpu("waits_once",
                  [](mock_gpu& gpu, work call) {
                    static bool loaded = false;
                    if (gpu.stream()->held() && !std::exchange(loaded, true)) gpu.wait();
                    gpu.stream()->queue(call);
                  }),
      on_mock_gpu("waits_at_times", [](mock_gpu& gpu, work call) {
        static int held_calls = 0;
        if (gpu.stream()->held() && ++held_calls % 7 == 0) gpu.wait();
        gpu.stream()->queue(call);
      }));
}

}  // namespace support
