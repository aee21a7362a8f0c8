add_executable(figures figures.cpp)
target_link_libraries(figures PRIVATE test_support)
target_compile_options(figures PRIVATE -Og)

add_executable(probes probes.cpp)
target_link_libraries(probes PRIVATE collbench::mpi)

add_executable(fill_speed fill_speed.cpp)
target_link_libraries(fill_speed PRIVATE collbench::collbench)
if(TARGET collbench::nccl)
  target_link_libraries(fill_speed PRIVATE collbench::nccl)
  target_compile_definitions(fill_speed PRIVATE COLLBENCH_WITH_CUDA)
endif()
