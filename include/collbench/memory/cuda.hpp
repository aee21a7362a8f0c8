// Buffers on a GPU, filled and checked by kernels.
#pragma once

#include <collbench/detail/util/language.hpp>
#ifdef COLLBENCH_HAS_CXX20

#include <collbench/detail/util/units.hpp>
#include <collbench/memory/cuda_activity.hpp>
#include <collbench/memory/cuda_clock.hpp>
#include <collbench/memory/cuda_device.hpp>
#include <collbench/memory/cuda_handles.hpp>
#include <collbench/memory/cuda_launch.hpp>
#include <collbench/memory/cuda_streams.hpp>
#include <collbench/memory/space.hpp>
#include <memory>
#include <utility>

namespace collbench {

/// Memory from cudaMalloc, on this rank's GPU.
class cuda_memory final : public detail::memory_space {
 public:
  // Twenty calls a sample, as in nccl-tests, so that launch latency weighs the same in both.
  static constexpr detail::memory_traits traits{.name = "cuda",
                                                .gpu_api = "CUDA",
                                                .pipelined_by_default = true,
                                                .alignment = 256,
                                                .sample_bytes = 0,
                                                .fewest_calls = 20,
                                                .most_calls = 20,
                                                .slot_window = 128_MiB,
                                                .gpu_address = detail::address_of_gpu,
                                                .select_gpu = detail::select_gpu};

  /// Where copies and reductions wait their turn, for a library that knows nothing of streams.
  class work_queue {
   public:
    cudaStream_t stream() {
      busy_ = true;
      return stream_.get();
    }

    void finish() {
      if (std::exchange(busy_, false)) stream_.synchronise();
    }

   private:
    detail::cuda_stream stream_;
    bool busy_ = false;
  };

  explicit cuda_memory(const detail::memory_request& request)
      : gpu_(detail::choose_gpu(request)), one_host_(request.hosts == 1) {
    upload(first_wrong_, std::as_bytes(std::span(&all_right, 1)));
  }

  [[nodiscard]] std::string device() const override { return gpu_.description; }
  [[nodiscard]] std::string slot() const override { return gpu_.slot; }
  [[nodiscard]] bool shared() const override { return gpu_.any_shared; }
  [[nodiscard]] int compute_capability() const { return gpu_.compute_capability; }
  [[nodiscard]] bool one_host() const { return one_host_; }

  [[nodiscard]] std::size_t capacity() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    detail::check_cuda(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    // NCCL allocates its channels' buffers in the first call that needs them.
    const std::size_t share =
        free / static_cast<std::size_t>(gpu_.ranks_on_it) + arena_.size() + streams_.bytes();
    return share > 2_GiB ? share - 1_GiB : share / 2;
  }

  std::byte* reserve(std::size_t bytes) override {
    // Allocations of 2 MiB and more start on a page.
    arena_.try_to_grow(detail::round_up(bytes + 1_MiB, 2_MiB));
    return arena_.data();
  }

  void start_afresh(bool /*huge_pages*/) override { arena_ = {}; }

  void load(std::span<const std::byte> tables, std::span<const detail::segment> segments) override {
    upload(tables_, tables);
    upload(device_segments_, std::as_bytes(segments));
    segments_ = segments;
  }

  const std::byte* run(const detail::pass& p) override {
    std::size_t longest = 0;
    for (const detail::segment& s : segments_.subspan(p.first_segment, p.segments)) {
      longest = std::max(longest, cut(s, p.part).bytes);
    }
    const detail::device_patterns patterns{tables_.data(),
                                           reinterpret_cast<detail::segment*>(device_segments_.data()),
                                           reinterpret_cast<unsigned long long*>(first_wrong_.data())};
    const auto launch = [&] {
      detail::check_cuda(detail::launch_pass(p, patterns, longest, stream_.get()),
                         "the kernel that fills and checks");
    };
    launch();
    unsigned long long wrong = all_right;
    read(std::as_writable_bytes(std::span(&wrong, 1)), first_wrong_.data());
    if (wrong == all_right) return nullptr;
    // The kernel swaps right values and new ones, so a second pass brings back what the call left.
    launch();
    upload(first_wrong_, std::as_bytes(std::span(&all_right, 1)));
    return p.base + wrong;
  }

  void read(std::span<std::byte> into, const std::byte* from) override {
    stream_.copy_and_wait(into.data(), from, into.size());
  }

  void write(std::byte* to, std::span<const std::byte> from) override {
    stream_.copy_and_wait(to, from.data(), from.size());
  }

  detail::stream_summary summarise(const detail::stream_recipe& recipe) override {
    return streams_.summarise(recipe);
  }

  std::vector<const std::byte*> place_streams(std::span<const detail::stream_source> streams) override {
    return streams_.place(streams);
  }

  void load_streams(std::span<const detail::stream_segment> segments) override { streams_.load(segments); }
  detail::stream_errors run_streams(const detail::stream_pass& p) override { return streams_.run(p); }

  bool busy() override { return activity_.under_way(); }

  std::string take_error() override {
    const cudaError_t last = cudaGetLastError();
    // Programs enable peer access without asking whether it is on.
    const bool harmless = last == cudaSuccess || last == cudaErrorPeerAccessAlreadyEnabled;
    return harmless ? "" : cudaGetErrorString(last);
  }

  detail::device_clock* own_clock() override {
    if (!clock_) clock_ = std::make_unique<detail::cuda_clock>(stream_);
    return clock_.get();
  }

  void push_range(const char* name) override { detail::push_nvtx_range(name); }
  void pop_range() override { detail::pop_nvtx_range(); }

  void start_computing(std::size_t steps) override {
    detail::check_cuda(detail::launch_computation(steps, gpu_.multiprocessors, stream_.get()),
                       "the kernel that computes");
  }

  void finish_computing() override { stream_.synchronise(); }

  static bool reduces(datatype /*type*/) { return true; }

  static void copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
    detail::check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "cudaMemcpyAsync");
  }

  static void overwrite(std::span<std::byte> bytes, cudaStream_t stream) {
    detail::check_cuda(cudaMemsetAsync(bytes.data(), 0x7b, bytes.size(), stream), "cudaMemsetAsync");
  }

  template <element T, reduction_operator Op>
  static void reduce(datatype type, reduction op, void* out, const void* a, const void* b, std::size_t count,
                     cudaStream_t stream) {
    detail::check_cuda(detail::launch_reduce(type, op, out, a, b, count, stream), "the kernel that reduces");
  }

 private:
  static constexpr unsigned long long all_right = ~0ULL;

  void upload(detail::device_buffer& buffer, std::span<const std::byte> bytes) const {
    buffer.grow(bytes.size());
    stream_.copy_and_wait(buffer.data(), bytes.data(), bytes.size());
  }

  detail::gpu_choice gpu_;
  bool one_host_;
  detail::cuda_stream stream_;
  detail::cuda_activity activity_;
  detail::device_buffer arena_;
  detail::device_buffer tables_;
  detail::device_buffer device_segments_;
  detail::device_buffer first_wrong_;
  std::span<const detail::segment> segments_;
  detail::cuda_streams streams_{stream_};
  std::unique_ptr<detail::cuda_clock> clock_;
};

}  // namespace collbench

#endif  // COLLBENCH_HAS_CXX20
