// NVSHMEM as a transport, whose buffers come from its symmetric heap, against NCCL on the same buffers.
#include <mpi.h>
#include <nvshmem_host.h>

#include <collbench/collbench.hpp>
#include <collbench/transport/nccl.hpp>

namespace cb = collbench;
using namespace cb::literals;

namespace {

void require(int status, const std::string& what) {
  if (status != 0) throw cb::error(what + " failed with status " + std::to_string(status));
}

class symmetric_heap {
 public:
  static constexpr std::string_view name = "nvshmem_malloc";

  // NVSHMEM keeps the ranks with which it was first started.
  static std::string refuses(const cb::group& ranks) {
    int likeness = MPI_UNEQUAL;
    MPI_Comm_compare(MPI_Comm_f2c(ranks.fortran_handle()), MPI_COMM_WORLD, &likeness);
    return likeness == MPI_CONGRUENT ? "" : "NVSHMEM runs on all ranks, in their order";
  }

  explicit symmetric_heap(const cb::group& ranks) {
    nvshmemx_uniqueid_t id = NVSHMEMX_UNIQUEID_INITIALIZER;
    if (ranks.rank() == 0) require(nvshmemx_get_uniqueid(&id), "nvshmemx_get_uniqueid");
    id = ranks.broadcast(id);
    nvshmemx_init_attr_t attributes = NVSHMEMX_INIT_ATTR_INITIALIZER;
    nvshmemx_set_attr_uniqueid_args(ranks.rank(), ranks.size(), &id, &attributes);
    require(nvshmemx_hostlib_init_attr(NVSHMEMX_INIT_WITH_UNIQUEID, &attributes), "starting NVSHMEM");
  }
  symmetric_heap(const symmetric_heap&) = delete;
  symmetric_heap& operator=(const symmetric_heap&) = delete;
  ~symmetric_heap() { nvshmemx_hostlib_finalize(); }

  static void* allocate(std::size_t bytes) { return nvshmem_malloc(bytes); }
  static void release(void* data) { nvshmem_free(data); }
};

class nvshmem {
 public:
  static constexpr std::string_view name = "nvshmem";
  using memory = cb::cuda_memory;
  using buffers_from = symmetric_heap;

  explicit nvshmem(const cb::group& /*ranks*/) {
    require(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "cudaStreamCreate");
  }
  nvshmem(const nvshmem&) = delete;
  nvshmem& operator=(const nvshmem&) = delete;
  ~nvshmem() { cudaStreamDestroy(stream_); }

  void native(const cb::call<cb::all_reduce<float>>& a) {
    // NVSHMEM leaves it to the caller that every rank's buffers are ready.
    nvshmemx_barrier_all_on_stream(stream_);
    require(
        nvshmemx_float_sum_reduce_on_stream(NVSHMEM_TEAM_WORLD, a.out.data(), a.in.data(), a.count, stream_),
        "nvshmemx_float_sum_reduce_on_stream");
  }

  void wait() { require(cudaStreamSynchronize(stream_), "cudaStreamSynchronize"); }

 private:
  cudaStream_t stream_ = nullptr;
};

}  // namespace

COLLBENCH(nvshmem, cb::all_reduce<float>).bytes(16, 1_MiB, 16);
COLLBENCH(cb::nccl, cb::all_reduce<float>).bytes(16, 1_MiB, 16);
