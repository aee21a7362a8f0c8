#include <collbench/collbench.hpp>
#include <collbench/transport/nccl.hpp>

COLLBENCH_ALL(collbench::nccl, collbench::runs::on_request);
