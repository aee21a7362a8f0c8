#include <collbench/collbench.hpp>
#include <collbench/detail/schedule/offer.hpp>
#include <collbench/transport/nccl.hpp>

COLLBENCH_ALL(collbench::nccl, collbench::runs::on_request);
COLLBENCH_OFFER_SCHEDULES(collbench::nccl);
