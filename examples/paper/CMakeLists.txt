cmake_minimum_required(VERSION 3.22)
project(paper CXX)

find_package(collbench REQUIRED)

add_executable(my_bench my_bench.cpp)
target_link_libraries(my_bench PRIVATE collbench::mpi)
