#include <collbench/collbench.hpp>
#include <collbench/detail/schedule/offer.hpp>
#include <collbench/transport/mpi.hpp>
#include <collbench/transport/shm.hpp>

COLLBENCH_ALL(collbench::shm, collbench::runs::on_request);
COLLBENCH_ALL(collbench::shm_and<collbench::mpi>, collbench::runs::on_request);
COLLBENCH_OFFER_SCHEDULES(collbench::shm_and<collbench::mpi>);
