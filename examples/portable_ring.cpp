#include <collbench/main.hpp>
#include <collbench/transport/mpi.hpp>

#include "my_ring.hpp"

using namespace collbench;

COLLBENCH(mpi, all_reduce<float>).algorithms(native{}, my_ring{}).bytes(8, 16_MiB, 8);
COLLBENCH_MAIN();
