# collbench::nccl, where CUDA and NCCL are found.
set(COLLBENCH_NCCL AUTO CACHE STRING "Provide collbench::nccl: ON, OFF or AUTO")
if(NOT COLLBENCH_NCCL)
  message(STATUS "collbench: left out the nccl transport, as COLLBENCH_NCCL asks")
  return()
endif()

find_package(CUDAToolkit 12 QUIET)
find_path(COLLBENCH_NCCL_INCLUDE_DIR nccl.h HINTS ${NCCL_HOME} ENV NCCL_HOME ${CUDAToolkit_INCLUDE_DIRS}
          PATH_SUFFIXES include)
find_library(COLLBENCH_NCCL_LIBRARY nccl HINTS ${NCCL_HOME} ENV NCCL_HOME ${CUDAToolkit_LIBRARY_DIR}
             PATH_SUFFIXES lib)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  set(collbench_lacks "CUDA 12 or later was not found (set CUDAToolkit_ROOT)")
elseif(NOT COLLBENCH_NCCL_INCLUDE_DIR OR NOT COLLBENCH_NCCL_LIBRARY)
  set(collbench_lacks "NCCL was not found (set NCCL_HOME)")
endif()
if(DEFINED collbench_lacks AND COLLBENCH_NCCL STREQUAL "AUTO")
  message(STATUS "collbench: left out the nccl transport: ${collbench_lacks}")
  return()
elseif(DEFINED collbench_lacks)
  message(FATAL_ERROR "collbench: COLLBENCH_NCCL is on, but ${collbench_lacks}")
endif()

set(COLLBENCH_NVCC_FLAGS -arch=all-major CACHE STRING "nvcc's flags for collbench's own kernels")

# nvcc is called directly, because enabling the CUDA language would change the user's project.
set(collbench_kernels "${CMAKE_CURRENT_BINARY_DIR}/collbench_kernels.o")
add_custom_command(
  OUTPUT "${collbench_kernels}"
  COMMAND
    "${CUDAToolkit_NVCC_EXECUTABLE}" -std=c++20 -O3 --expt-relaxed-constexpr --threads 0 -Xcompiler -fPIC
    "$<$<BOOL:${CMAKE_CUDA_HOST_COMPILER}>:-ccbin=${CMAKE_CUDA_HOST_COMPILER}>" ${COLLBENCH_NVCC_FLAGS}
    ${collbench_nvcc_warnings} "-I${COLLBENCH_INCLUDE_DIR}" -MD -MF "${collbench_kernels}.d" -c
    "${CMAKE_CURRENT_LIST_DIR}/kernels.cu" -o "${collbench_kernels}"
  DEPFILE "${collbench_kernels}.d"
  COMMENT "Compiling collbench's CUDA kernels"
  COMMAND_EXPAND_LISTS VERBATIM)

add_library(collbench_nccl STATIC EXCLUDE_FROM_ALL "${collbench_kernels}")
add_library(collbench::nccl ALIAS collbench_nccl)
set_target_properties(collbench_nccl PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(collbench_nccl SYSTEM INTERFACE "${COLLBENCH_NCCL_INCLUDE_DIR}")
target_link_libraries(collbench_nccl INTERFACE collbench_runner "${COLLBENCH_NCCL_LIBRARY}" CUDA::cudart)
