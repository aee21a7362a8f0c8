#include <collbench/collbench.hpp>
#include <collbench/detail/schedule/offer.hpp>
#include <collbench/memory/cuda.hpp>
#include <collbench/transport/ucx.hpp>

COLLBENCH_ALL(collbench::ucx_on<collbench::cuda_memory>, collbench::runs::on_request);
COLLBENCH_OFFER_SCHEDULES(collbench::ucx_on<collbench::cuda_memory>);
