foreach(driver figures peers shm_speed studies)
  add_executable(${driver} ${driver}.cpp)
  target_link_libraries(${driver} PRIVATE test_support)
  target_compile_options(${driver} PRIVATE ${COLLBENCH_UNTIMED_FLAGS})
endforeach()

add_executable(probes probes.cpp)
target_link_libraries(probes PRIVATE collbench::mpi)

add_executable(fill_speed fill_speed.cpp)
target_link_libraries(fill_speed PRIVATE collbench::collbench)
if(TARGET collbench::cuda)
  target_link_libraries(fill_speed PRIVATE collbench::cuda)
  target_compile_definitions(fill_speed PRIVATE COLLBENCH_WITH_CUDA)
endif()

if(TARGET collbench::nccl)
  add_executable(gpu_probes gpu_probes.cpp)
  target_link_libraries(gpu_probes PRIVATE collbench::nccl)

  # For `peers nvbench`. -Dnvbench_DIR=FOLDER names the folder of NVBench's CMake package.
  if(nvbench_DIR)
    enable_language(CUDA)
    find_package(nvbench REQUIRED)
    add_executable(nvbench_probes nvbench_probes.cu)
    target_link_libraries(nvbench_probes PRIVATE nvbench::nvbench collbench::cuda)
  endif()
endif()
