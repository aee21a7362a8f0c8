// A one-shot all-reduce for the GPUs of one host. Each rank shows its input to the others through CUDA
// IPC, and one kernel reads and adds all of them.
#include <collbench/collbench.hpp>
#include <collbench/transport/nccl.hpp>
#include <cuda/atomic>
#include <memory>

using namespace collbench;

namespace {

constexpr int most_ranks = 8;
constexpr int blocks = 8;
constexpr int threads = 512;

void require(cudaError_t result) {
  if (result != cudaSuccess) throw error(cudaGetErrorString(result));
}

// One on each rank, followed by two copies of the vector that calls use in turn.
struct mailbox {
  unsigned arrived[blocks][most_ranks];  // The latest call that each block of each rank has shown.

  __device__ float* vector(unsigned call, std::size_t count) {
    return reinterpret_cast<float*>(this + 1) + call % 2 * count;
  }
};

struct mailboxes {
  mailbox* of[most_ranks];
};

__global__ void add_all_inputs(mailboxes boxes, int rank, int ranks, const float* in, float* out,
                               std::size_t count) {
  // Counted on the GPU, so that the launches of a CUDA graph count too.
  const unsigned call = boxes.of[rank]->arrived[blockIdx.x][rank] + 1;
  const std::size_t first = blockIdx.x * threads + threadIdx.x;
  for (std::size_t i = first; i < count; i += blocks * threads)
    boxes.of[rank]->vector(call, count)[i] = in[i];
  __syncthreads();
  // A block reads only what the same block of each rank wrote, so blocks need not wait for each other.
  if (const int peer = threadIdx.x; peer < ranks) {
    using flag = cuda::atomic_ref<unsigned, cuda::thread_scope_system>;
    flag(boxes.of[peer]->arrived[blockIdx.x][rank]).store(call, cuda::memory_order_release);
    while (flag(boxes.of[rank]->arrived[blockIdx.x][peer]).load(cuda::memory_order_acquire) < call) {
    }
  }
  __syncthreads();
  for (std::size_t i = first; i < count; i += blocks * threads) {
    float sum = 0;
    for (int peer = 0; peer < ranks; ++peer) sum += boxes.of[peer]->vector(call, count)[i];
    out[i] = sum;
  }
}

class shared_mailboxes {
 public:
  shared_mailboxes(const group& ranks, std::size_t count) : ranks_(ranks) {
    mailbox*& mine = boxes.of[ranks.rank()];
    require(cudaMalloc(&mine, sizeof(mailbox) + 2 * count * sizeof(float)));
    require(cudaMemset(mine, 0, sizeof(mailbox)));
    require(cudaDeviceSynchronize());
    cudaIpcMemHandle_t handle;
    require(cudaIpcGetMemHandle(&handle, mine));
    const std::vector<cudaIpcMemHandle_t> handles = ranks.all_gather(handle);
    for (int peer = 0; peer < ranks.size(); ++peer) {
      if (peer == ranks.rank()) continue;
      require(cudaIpcOpenMemHandle(reinterpret_cast<void**>(&boxes.of[peer]), handles[peer],
                                   cudaIpcMemLazyEnablePeerAccess));
    }
  }
  shared_mailboxes(const shared_mailboxes&) = delete;
  shared_mailboxes& operator=(const shared_mailboxes&) = delete;

  ~shared_mailboxes() {
    for (int peer = 0; peer < ranks_.size(); ++peer) {
      if (peer != ranks_.rank()) cudaIpcCloseMemHandle(boxes.of[peer]);
    }
    ranks_.barrier();
    cudaFree(boxes.of[ranks_.rank()]);
  }

  mailboxes boxes{};

 private:
  const group& ranks_;
};

}  // namespace

struct one_shot {
  static constexpr std::string_view name = "one_shot";

  static std::string supports(shape s) { return s.ranks > most_ranks ? "it has room for 8 ranks" : ""; }

  static shared_mailboxes prepare(comm<nccl>& c, shape s) { return {c.group(), s.count}; }

  void operator()(comm<nccl>& c, call<all_reduce<float>> a, shared_mailboxes& shared) const {
    add_all_inputs<<<blocks, threads, 0, c.backend().stream>>>(shared.boxes, c.rank(), c.size(), a.in.data(),
                                                               a.out.data(), a.count);
  }
};

COLLBENCH(nccl, all_reduce<float>).algorithms(native{}, one_shot{}).bytes(16, 1_MiB, 16);
