// Sweeps that differ only in their transport are compared with each other.
#include <collbench/main.hpp>
#include <collbench/transport/mpi.hpp>

#include "synchronous_mpi.hpp"

using namespace collbench;

COLLBENCH(mpi, all_gather<float>).algorithms(ring{}).bytes(64, 1_MiB, 16);
COLLBENCH(synchronous_mpi, all_gather<float>).bytes(64, 1_MiB, 16);
COLLBENCH_MAIN();
