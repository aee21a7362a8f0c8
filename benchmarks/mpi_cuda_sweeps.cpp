#include <collbench/collbench.hpp>
#include <collbench/detail/schedule/offer.hpp>
#include <collbench/memory/cuda.hpp>
#include <collbench/transport/mpi.hpp>

COLLBENCH_ALL(collbench::mpi_on<collbench::cuda_memory>, collbench::runs::on_request);
COLLBENCH_OFFER_SCHEDULES(collbench::mpi_on<collbench::cuda_memory>);
