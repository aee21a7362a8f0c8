# The whole check takes seconds, so only the first example gets it.
set(counts_of_five_lines "")
set(counts_of_fused --counts 0,1024,3072,71680)
foreach(example portable_ring existing_function custom_collective custom_transport int8_all_reduce)
  set(counts_of_${example} --counts 0,1,2,3,17,1025,70001)
endforeach()

foreach(example five_lines portable_ring existing_function custom_collective custom_transport fused int8_all_reduce)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE collbench::mpi)
  add_test(NAME example.${example} COMMAND ${example} --ranks 2 -e 1M -n 8)
  add_test(NAME example.${example}.check COMMAND ${example} --ranks 2 --check-only ${counts_of_${example}})
  set_tests_properties(example.${example} example.${example}.check PROPERTIES PROCESSORS 2)
endforeach()

add_test(NAME example.schedule COMMAND collbench schedule examples/ring.xml WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
add_test(NAME example.training_step COMMAND collbench --workload "${CMAKE_CURRENT_SOURCE_DIR}/training_step.csv" --ranks 2
                                            --algorithm native,ring -n 8)
set_tests_properties(example.training_step PROPERTIES PROCESSORS 2)

# Whether its bindings can be had depends on the machine, so it is only compiled.
add_executable(placement placement.cpp)
target_link_libraries(placement PRIVATE collbench::mpi)

# These have projects of their own. This target tells the linter how to read them.
add_library(other_projects OBJECT paper/my_bench.cpp simulated/rings.cpp ../tests/simulated/gaps.cpp)
target_link_libraries(other_projects PRIVATE collbench::mpi collbench::schedule)
set_target_properties(other_projects PROPERTIES EXCLUDE_FROM_ALL TRUE)

if(TARGET collbench::ucx)
  add_executable(ucx_settings ucx_settings.cpp)
  target_link_libraries(ucx_settings PRIVATE collbench::ucx)
endif()

if(TARGET collbench::nccl)
  set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}" CACHE FILEPATH "nvcc")
  set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "GPU architectures for the examples; later GPUs compile the PTX")
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  enable_language(CUDA)
  foreach(example one_shot fused_kernel)
    add_executable(${example} ${example}.cu)
    target_link_libraries(${example} PRIVATE collbench::main collbench::nccl)
  endforeach()

  find_path(COLLBENCH_NVSHMEM_INCLUDE_DIR nvshmem_host.h HINTS ${NVSHMEM_HOME} ENV NVSHMEM_HOME PATH_SUFFIXES include)
  find_library(COLLBENCH_NVSHMEM_LIBRARY NAMES nvshmem_host libnvshmem_host.so.3 HINTS ${NVSHMEM_HOME} ENV NVSHMEM_HOME
               PATH_SUFFIXES lib)
  if(COLLBENCH_NVSHMEM_INCLUDE_DIR AND COLLBENCH_NVSHMEM_LIBRARY)
    add_executable(nvshmem nvshmem.cpp)
    target_include_directories(nvshmem SYSTEM PRIVATE "${COLLBENCH_NVSHMEM_INCLUDE_DIR}")
    target_link_libraries(nvshmem PRIVATE collbench::main collbench::mpi collbench::nccl "${COLLBENCH_NVSHMEM_LIBRARY}")
  endif()
endif()
