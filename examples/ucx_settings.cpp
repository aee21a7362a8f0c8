// UCX as it comes, against UCX that copies every message through its own buffers.
#include <collbench/main.hpp>
#include <collbench/transport/ucx.hpp>

using namespace collbench;

COLLBENCH(ucx, ping_pong<float>)
    .with({})
    .with({{"RNDV_THRESH", "inf"}, {"ZCOPY_THRESH", "inf"}})
    .bytes(1_KiB, 4_MiB);
COLLBENCH_MAIN();
