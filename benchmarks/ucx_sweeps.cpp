#include <collbench/collbench.hpp>
#include <collbench/transport/ucx.hpp>

COLLBENCH_ALL(collbench::ucx, collbench::runs::on_request);
