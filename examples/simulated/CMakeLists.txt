# SMPI_PRETEND_CC=1 cmake -B build -DCMAKE_CXX_COMPILER=smpicxx -DCMAKE_BUILD_TYPE=Release
cmake_minimum_required(VERSION 3.22)
project(simulated CXX)
set(COLLBENCH_SCHEDULE ON CACHE BOOL "")
add_subdirectory(../.. collbench)
add_executable(rings rings.cpp)
target_link_libraries(rings PRIVATE collbench::mpi collbench::schedule)
