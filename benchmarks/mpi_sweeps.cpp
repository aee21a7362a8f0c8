#include <collbench/collbench.hpp>
#include <collbench/detail/schedule/offer.hpp>
#include <collbench/transport/mpi.hpp>

COLLBENCH_ALL(collbench::mpi);
COLLBENCH_OFFER_SCHEDULES(collbench::mpi);
