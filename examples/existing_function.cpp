// A function that was written for plain MPI, beside MPI's own all-reduce and a swept parameter.
#include <collbench/main.hpp>
#include <collbench/transport/mpi.hpp>

using namespace collbench;

namespace {

int reduce_then_broadcast(const float* in, float* out, int count, MPI_Comm ranks) {
  const int status = MPI_Reduce(in, out, count, MPI_FLOAT, MPI_SUM, 0, ranks);
  return status != MPI_SUCCESS ? status : MPI_Bcast(out, count, MPI_FLOAT, 0, ranks);
}

}  // namespace

COLLBENCH(mpi, all_reduce<float>)
    .algorithms(native{}, swept(&pipelined_ring::chunk, {16_KiB, 256_KiB}))
    .algorithm("reduce_then_broadcast", reduce_then_broadcast)
    .bytes({1_KiB, 1_MiB});
COLLBENCH_MAIN();
