#include <collbench/collbench.hpp>
#include <collbench/detail/schedule/offer.hpp>
#include <collbench/transport/shm.hpp>
#include <collbench/transport/ucx.hpp>

COLLBENCH_ALL(collbench::ucx, collbench::runs::on_request);
COLLBENCH_ALL(collbench::shm_and<collbench::ucx>, collbench::runs::on_request);
COLLBENCH_OFFER_SCHEDULES(collbench::ucx);
COLLBENCH_OFFER_SCHEDULES(collbench::shm_and<collbench::ucx>);
