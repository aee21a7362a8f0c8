// Two all_gather algorithms, to be compared on a simulated fat tree.
#include <collbench/main.hpp>
#include <collbench/schedule.hpp>
#include <collbench/transport/mpi.hpp>

using namespace collbench;

COLLBENCH(mpi, all_gather<float>).algorithms(ring{}, recursive_doubling{}).bytes(4_MiB);
COLLBENCH_SCHEDULES(mpi);
COLLBENCH_MAIN();
