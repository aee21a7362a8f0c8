#include <collbench/collbench.hpp>
#include <collbench/memory/cuda.hpp>
#include <collbench/transport/mpi.hpp>

COLLBENCH_ALL(collbench::mpi_on<collbench::cuda_memory>, collbench::runs::on_request);
