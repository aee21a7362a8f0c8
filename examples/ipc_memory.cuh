// Memory that the GPUs of one host can all address, through CUDA IPC.
#pragma once

#include <collbench/collbench.hpp>
#include <vector>

inline void require(cudaError_t result) {
  if (result != cudaSuccess) throw collbench::error(cudaGetErrorString(result));
}

class ipc_memory {
 public:
  static constexpr std::string_view name = "cuda_ipc";

  static std::string refuses(const collbench::group& ranks) {
    const bool near = ranks.where(ranks.rank()).host == ranks.where(0).host;
    return near ? "" : "CUDA IPC works within one host";
  }

  explicit ipc_memory(const collbench::group& ranks) : ranks_(ranks), starts_(ranks.size()) {}

  void* allocate(std::size_t bytes) {
    struct {
      bool made;
      cudaIpcMemHandle_t handle;
    } mine{};
    void*& start = starts_[ranks_.rank()];
    mine.made = cudaMalloc(&start, bytes) == cudaSuccess;
    if (mine.made) require(cudaIpcGetMemHandle(&mine.handle, start));
    const auto all = ranks_.all_gather(mine);
    for (int peer = 0; peer < ranks_.size(); ++peer) {
      if (peer == ranks_.rank() || !all[peer].made) continue;
      require(cudaIpcOpenMemHandle(&starts_[peer], all[peer].handle, cudaIpcMemLazyEnablePeerAccess));
    }
    return mine.made ? start : nullptr;
  }

  void release(void* data) {
    for (void*& start : starts_) {
      if (start != nullptr && start != data) cudaIpcCloseMemHandle(start);
      start = nullptr;
    }
    ranks_.barrier();
    cudaFree(data);
  }

  // The same place in a peer's memory.
  template <class T>
  T* on(int peer, T* mine) const {
    const auto offset = reinterpret_cast<const char*>(mine) - static_cast<char*>(starts_[ranks_.rank()]);
    return reinterpret_cast<T*>(static_cast<char*>(starts_[peer]) + offset);
  }

 private:
  const collbench::group& ranks_;
  std::vector<void*> starts_;
};
