// Owners of CUDA's streams, graphs and allocations.
#pragma once

#include <collbench/memory/cuda_launch.hpp>
#include <collbench/memory/space.hpp>
#include <functional>
#include <memory>

namespace collbench::detail {

/// Calls that were recorded from a stream.
struct cuda_graph {
  std::shared_ptr<void> recorded;
  std::shared_ptr<CUgraphExec_st> executable;
  cudaStream_t stream = nullptr;

  void operator()() const { check_cuda(cudaGraphLaunch(executable.get(), stream), "cudaGraphLaunch"); }
};

/// A stream that does not synchronise with the default one.
class cuda_stream {
 public:
  cuda_stream() {
    check_cuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "cudaStreamCreate");
  }
  cuda_stream(const cuda_stream&) = delete;
  cuda_stream& operator=(const cuda_stream&) = delete;
  ~cuda_stream() { cudaStreamDestroy(stream_); }

  [[nodiscard]] cudaStream_t get() const { return stream_; }
  void synchronise() const { check_cuda(cudaStreamSynchronize(stream_), "cudaStreamSynchronize"); }

  void copy_and_wait(void* to, const void* from, std::size_t bytes) const {
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "cudaMemcpyAsync");
    synchronise();
  }

  /// Records what `calls` queue here.
  [[nodiscard]] cuda_graph capture(const std::function<void()>& calls) const {
    // In the global mode, NCCL's proxy threads could not call CUDA meanwhile.
    check_cuda(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), "cudaStreamBeginCapture");
    cudaGraph_t recorded = nullptr;
    try {
      calls();
    } catch (...) {
      // The stream is of no use until its capture has ended.
      if (cudaStreamEndCapture(stream_, &recorded) == cudaSuccess) cudaGraphDestroy(recorded);
      throw;
    }
    cudaGraphExec_t ready = nullptr;
    check_cuda(cudaStreamEndCapture(stream_, &recorded), "capturing the calls in a graph");
    const std::shared_ptr<void> graph(recorded, cudaGraphDestroy);
    check_cuda(cudaGraphInstantiate(&ready, recorded, 0), "cudaGraphInstantiate");
    const std::shared_ptr<CUgraphExec_st> executable(ready, cudaGraphExecDestroy);
    check_cuda(cudaGraphUpload(ready, stream_), "cudaGraphUpload");
    synchronise();
    return {graph, executable, stream_};
  }

 private:
  cudaStream_t stream_ = nullptr;
};

/// Device memory that only grows, and loses its contents when it does.
class device_buffer {
 public:
  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(data_.get()); }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Without room, it is left empty.
  void try_to_grow(std::size_t bytes) {
    if (bytes <= size_) return;
    data_.reset();
    void* data = nullptr;
    const cudaError_t result = cudaMalloc(&data, bytes);
    if (result != cudaErrorMemoryAllocation) check_cuda(result, "cudaMalloc");
    cudaGetLastError();
    data_.reset(data);
    size_ = data_ ? bytes : 0;
  }

  void grow(std::size_t bytes) {
    try_to_grow(bytes);
    if (size_ < bytes) throw error("the GPU is out of memory");
  }

 private:
  std::unique_ptr<void, cudaError_t (*)(void*)> data_{nullptr, cudaFree};
  std::size_t size_ = 0;
};

}  // namespace collbench::detail
