#include <collbench/collbench.hpp>
#include <collbench/transport/ucc.hpp>

COLLBENCH_ALL(collbench::ucc, collbench::runs::on_request);
