// A GPU's own clock: two events, behind a kernel that holds the stream.
#pragma once

#include <algorithm>
#include <array>
#include <collbench/memory/cuda_handles.hpp>
#include <collbench/memory/device_clock.hpp>
#include <memory>

namespace collbench::detail {

class cuda_clock final : public device_clock {
 public:
  /// It measures its tick on `idle`.
  explicit cuda_clock(const cuda_stream& idle) : tick_(find_tick(idle.get())) {}

  [[nodiscard]] double tick() const override { return tick_; }

  void hold(void* stream, double patience) override {
    flags().reached = 0;
    flags().released = 0;
    flags().gave_up = 0;
    check_cuda(launch_hold(flags_.get(), static_cast<unsigned long long>(patience * 1e9), as_stream(stream)),
               "the kernel that holds the stream");
  }

  [[nodiscard]] bool reached_hold() const override { return flags().reached != 0; }
  void release() override { flags().released = 1; }
  [[nodiscard]] bool gave_up() const override { return flags().gave_up != 0; }

  void start(void* stream) override { record(start_, as_stream(stream)); }
  void stop(void* stream) override { record(stop_, as_stream(stream)); }

  double elapsed() override {
    check_cuda(cudaEventSynchronize(stop_.get()), "the collective's stream");
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "cudaEventElapsedTime");
    return static_cast<double>(milliseconds) / 1e3;
  }

  void scramble(void* stream, const scrambling& memory) override {
    check_cuda(launch_scramble(memory, as_stream(stream)), "the kernel that scrambles the buffers");
  }

  void empty_cache(void* stream) override {
    if (filler_.size() == 0) {
      int device = 0;
      int bytes = 0;
      check_cuda(cudaGetDevice(&device), "cudaGetDevice");
      check_cuda(cudaDeviceGetAttribute(&bytes, cudaDevAttrL2CacheSize, device), "cudaDeviceGetAttribute");
      filler_.grow(static_cast<std::size_t>(bytes));
    }
    check_cuda(cudaMemsetAsync(filler_.data(), 0, filler_.size(), as_stream(stream)), "cudaMemsetAsync");
  }

  void synchronise(void* stream) override {
    check_cuda(cudaStreamSynchronize(as_stream(stream)), "the collective's stream");
  }

 private:
  using event = std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>;

  static cudaStream_t as_stream(void* stream) { return static_cast<cudaStream_t>(stream); }

  static event new_event() {
    cudaEvent_t made = nullptr;
    check_cuda(cudaEventCreate(&made), "cudaEventCreate");
    return {made, cudaEventDestroy};
  }

  static void record(const event& reading, cudaStream_t stream) {
    check_cuda(cudaEventRecord(reading.get(), stream), "cudaEventRecord");
  }

  /// With unified addressing, the GPU knows pinned memory by the host's pointer.
  static hold_flags* new_flags() {
    void* pinned = nullptr;
    check_cuda(cudaHostAlloc(&pinned, sizeof(hold_flags), cudaHostAllocMapped), "cudaHostAlloc");
    return static_cast<hold_flags*>(pinned);
  }

  [[nodiscard]] volatile hold_flags& flags() const { return *flags_; }

  /// The least by which the times of kernels of many lengths differ, beyond their rounding to floats.
  double find_tick(cudaStream_t stream) {
    std::array<double, 64> readings{};
    for (std::size_t i = 0; i < readings.size(); ++i) {
      start(stream);
      check_cuda(launch_computation(16 * i, 1, stream), "the kernel that computes");
      stop(stream);
      readings[i] = elapsed();
    }
    std::sort(readings.begin(), readings.end());
    double least = 2e-6;
    for (std::size_t i = 1; i < readings.size(); ++i) {
      if (const double gap = readings[i] - readings[i - 1]; gap > 5e-10) least = std::min(least, gap);
    }
    return least;
  }

  std::unique_ptr<hold_flags, cudaError_t (*)(void*)> flags_{new_flags(), cudaFreeHost};
  event start_ = new_event();
  event stop_ = new_event();
  device_buffer filler_;
  double tick_;
};

}  // namespace collbench::detail
