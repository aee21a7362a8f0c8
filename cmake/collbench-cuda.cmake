# collbench::cuda and collbench::nccl, where CUDA and NCCL are found.
collbench_optional(NCCL AUTO)
if(COLLBENCH_NCCL)
  collbench_optional(CUDA ${COLLBENCH_NCCL})
else()
  collbench_optional(CUDA OFF)
endif()

if(COLLBENCH_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
collbench_decide(CUDA "CUDA 12 or later was not found (set CUDAToolkit_ROOT)" CUDAToolkit_FOUND CUDAToolkit_NVCC_EXECUTABLE)

if(collbench_has_CUDA)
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

  add_library(collbench_cuda STATIC EXCLUDE_FROM_ALL "${collbench_kernels}")
  add_library(collbench::cuda ALIAS collbench_cuda)
  set_target_properties(collbench_cuda PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(collbench_cuda INTERFACE collbench_runner CUDA::cudart)

  find_path(COLLBENCH_NCCL_INCLUDE_DIR nccl.h HINTS ${NCCL_HOME} ENV NCCL_HOME ${CUDAToolkit_INCLUDE_DIRS}
            PATH_SUFFIXES include)
  find_library(COLLBENCH_NCCL_LIBRARY nccl HINTS ${NCCL_HOME} ENV NCCL_HOME ${CUDAToolkit_LIBRARY_DIR}
               PATH_SUFFIXES lib)
endif()

collbench_decide(NCCL "CUDA or NCCL was not found (set CUDAToolkit_ROOT and NCCL_HOME)" collbench_has_CUDA
                 COLLBENCH_NCCL_INCLUDE_DIR COLLBENCH_NCCL_LIBRARY)
if(collbench_has_NCCL)
  collbench_add_transport(nccl "${COLLBENCH_NCCL_INCLUDE_DIR}" collbench_cuda "${COLLBENCH_NCCL_LIBRARY}")
  # NCCL finds the plugin that hears its choices by this name.
  target_link_options(collbench_nccl INTERFACE "LINKER:--export-dynamic-symbol=ncclProfiler_v4")
endif()
