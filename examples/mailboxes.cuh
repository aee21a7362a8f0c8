// Memory through which the GPUs of one host show each other their inputs, by CUDA IPC.
#pragma once

#include <collbench/collbench.hpp>
#include <cuda/atomic>

#include "ipc_memory.cuh"

inline constexpr int most_ranks = 8;
inline constexpr int blocks = 8;
inline constexpr int threads = 512;

// One on each rank, followed by two copies of the vector that calls use in turn.
struct mailbox {
  unsigned arrived[blocks][most_ranks];  // The latest call that each block of each rank has shown.

  // `capacity` must not follow a call's own count, or the copies of two calls of different sizes overlap.
  __device__ float* vector(unsigned call, std::size_t capacity) {
    return reinterpret_cast<float*>(this + 1) + call % 2 * capacity;
  }
};

struct mailboxes {
  mailbox* of[most_ranks];
  std::size_t capacity;  // Of each vector.
};

// Counted on the GPU, so that the launches of a CUDA graph count too.
__device__ inline unsigned this_call(const mailboxes& boxes, int rank) {
  return boxes.of[rank]->arrived[blockIdx.x][rank] + 1;
}

__device__ inline void wait_for_all_ranks(const mailboxes& boxes, int rank, int ranks, unsigned call) {
  __syncthreads();
  // A block reads only what the same block of each rank wrote, so blocks need not wait for each other.
  if (const int peer = threadIdx.x; peer < ranks) {
    using flag = cuda::atomic_ref<unsigned, cuda::thread_scope_system>;
    flag(boxes.of[peer]->arrived[blockIdx.x][rank]).store(call, cuda::memory_order_release);
    while (flag(boxes.of[rank]->arrived[blockIdx.x][peer]).load(cuda::memory_order_acquire) < call) {
    }
  }
  __syncthreads();
}

class shared_mailboxes {
 public:
  shared_mailboxes(const collbench::group& ranks, std::size_t count)
      : memory_(ranks),
        mine_(static_cast<mailbox*>(memory_.allocate(sizeof(mailbox) + 2 * count * sizeof(float)))) {
    require(cudaMemset(mine_, 0, sizeof(mailbox)));
    require(cudaDeviceSynchronize());
    ranks.barrier();
    boxes.capacity = count;
    for (int peer = 0; peer < ranks.size(); ++peer) boxes.of[peer] = memory_.on(peer, mine_);
  }
  shared_mailboxes(const shared_mailboxes&) = delete;
  shared_mailboxes& operator=(const shared_mailboxes&) = delete;
  ~shared_mailboxes() { memory_.release(mine_); }

  mailboxes boxes{};

 private:
  ipc_memory memory_;
  mailbox* mine_;
};
