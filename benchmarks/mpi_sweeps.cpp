#include <collbench/collbench.hpp>
#include <collbench/transport/mpi.hpp>

COLLBENCH_ALL(collbench::mpi);
