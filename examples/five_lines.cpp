#include <collbench/main.hpp>
#include <collbench/transport/mpi.hpp>
using namespace collbench;
COLLBENCH(mpi, all_reduce<float>).bytes(8, 64_MiB);
COLLBENCH_MAIN();
