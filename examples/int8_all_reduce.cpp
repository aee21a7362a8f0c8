#include <collbench/main.hpp>
#include <collbench/transport/mpi.hpp>

#include "quantised.hpp"

using namespace collbench;

COLLBENCH(mpi, all_reduce<float>)
    .algorithms(native{}, ring{}, quantised<std::int16_t>{}, quantised<std::int8_t>{})
    .bytes(64_KiB, 4_MiB, 8);
COLLBENCH_MAIN();
