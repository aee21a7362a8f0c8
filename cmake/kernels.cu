#include <collbench/memory/cuda_kernels.cuh>
