// A function that was written for plain MPI, beside MPI's own all-reduce and a swept parameter.
#include <climits>
#include <collbench/main.hpp>
#include <collbench/transport/mpi.hpp>

// This program has an all_reduce of its own, so it leaves collbench's names in their namespace.
namespace cb = collbench;
using namespace cb::literals;

namespace {

int all_reduce(const float* in, float* out, int count, MPI_Comm comm) {
  const int status = MPI_Reduce(in, out, count, MPI_FLOAT, MPI_SUM, 0, comm);
  return status != MPI_SUCCESS ? status : MPI_Bcast(out, count, MPI_FLOAT, 0, comm);
}

int via_root(const void* in, void* out, std::size_t count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  if (count == 0 || count > INT_MAX) return MPI_ERR_COUNT;
  const int status = MPI_Reduce(in, out, static_cast<int>(count), type, op, 0, comm);
  return status != MPI_SUCCESS ? status : MPI_Bcast(out, static_cast<int>(count), type, 0, comm);
}

}  // namespace

COLLBENCH(cb::mpi, cb::all_reduce<float>)
    .algorithms(cb::native{}, cb::swept(&cb::pipelined_ring::chunk, {16_KiB, 256_KiB}))
    .algorithm("reduce_then_broadcast", all_reduce)
    .bytes({1_KiB, 1_MiB});
COLLBENCH(cb::mpi, cb::all_reduce<double, cb::op::max>)
    .algorithms(cb::existing("via_root", via_root).only_if(cb::condition::nonzero_count))
    .bytes(1_KiB);
COLLBENCH_MAIN();
