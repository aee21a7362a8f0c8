# Defines the collbench:: targets, in the source tree and from an installed package alike, so that they
# take the MPI and the CUDA of the project that uses them. The includer sets COLLBENCH_INCLUDE_DIR.
if(TARGET collbench::collbench)
  return()
endif()

set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Leave out MPI's removed C++ bindings")
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
include("${CMAKE_CURRENT_LIST_DIR}/collbench-dependencies.cmake")
set(collbench_libraries benchmark fmt hwloc nlohmann_json)
# One call for all, so that one message names all that are missing.
collbench_provide(${collbench_libraries} ${collbench_tool_libraries})

add_library(collbench_collbench INTERFACE)
add_library(collbench::collbench ALIAS collbench_collbench)
if(collbench_IS_TOP_LEVEL)
  target_include_directories(collbench_collbench INTERFACE "${COLLBENCH_INCLUDE_DIR}")
else()
  target_include_directories(collbench_collbench SYSTEM INTERFACE "${COLLBENCH_INCLUDE_DIR}")
endif()
target_compile_features(collbench_collbench INTERFACE cxx_std_20)
if(CMAKE_VERSION VERSION_LESS 3.25.2)
  # That CMake does not know C++20 for CUDA.
  target_compile_options(collbench_collbench INTERFACE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-std=c++20>)
endif()
if(CMAKE_CXX_COMPILER MATCHES "smpicxx$")
  # SimGrid loads a copy of the program for each rank, and GCC would have all copies share their inline variables.
  target_compile_options(collbench_collbench INTERFACE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
endif()
# MPI is the control plane of every transport. Before glibc 2.34, shm_open is in librt.
target_link_libraries(
  collbench_collbench
  INTERFACE MPI::MPI_CXX Threads::Threads ${CMAKE_DL_LIBS} rt benchmark::benchmark fmt::fmt
            nlohmann_json::nlohmann_json collbench::hwloc)
# MPI's folder of headers may hold other versions of these, so they come before it.
foreach(collbench_library IN LISTS collbench_libraries)
  if(collbench_${collbench_library}_prefix)
    target_include_directories(collbench_collbench SYSTEM INTERFACE "${collbench_${collbench_library}_prefix}/include")
  endif()
endforeach()

# With GCC, -Og takes half as long to compile as -O3, and no longer than -O0.
set(COLLBENCH_UNTIMED_FLAGS -Og CACHE STRING "Compiler flags for collbench's code outside the clock, such as the runner")
add_library(collbench_runner STATIC EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/runner.cpp")
set_target_properties(collbench_runner PROPERTIES POSITION_INDEPENDENT_CODE ON)
# GCC spends a tenth of its time collecting garbage unless it may use 1 GiB first. The code comes out the same.
set(collbench_gcc_heap "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=1048576>")
target_compile_options(collbench_runner PRIVATE ${COLLBENCH_UNTIMED_FLAGS} ${collbench_gcc_heap})
target_compile_definitions(collbench_runner PUBLIC COLLBENCH_LINKS_RUNNER)
target_link_libraries(collbench_runner PUBLIC collbench::collbench)

set(collbench_facts "${CMAKE_CURRENT_BINARY_DIR}/collbench_build_facts.cpp")
string(TOUPPER "${CMAKE_BUILD_TYPE}" collbench_type)
string(STRIP "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${collbench_type}}" collbench_flags)
add_custom_target(
  collbench_build_facts
  COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${collbench_facts}" "-DPROJECT=${CMAKE_SOURCE_DIR}" -DTYPE=$<CONFIG>
          "-DFLAGS=${collbench_flags}" -P "${CMAKE_CURRENT_LIST_DIR}/build-facts.cmake"
  BYPRODUCTS "${collbench_facts}"
  VERBATIM)
# Apart from the runner, which is installed for programs that have another build.
add_library(collbench_facts STATIC EXCLUDE_FROM_ALL "${collbench_facts}")
set_target_properties(collbench_facts PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(collbench_facts PRIVATE cxx_std_20)
add_dependencies(collbench_facts collbench_build_facts)
target_link_libraries(collbench_runner PRIVATE collbench_facts)

add_library(collbench_mpi INTERFACE)
add_library(collbench::mpi ALIAS collbench_mpi)
target_link_libraries(collbench_mpi INTERFACE collbench_runner)

add_library(collbench_main STATIC EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/main.cpp")
add_library(collbench::main ALIAS collbench_main)
target_link_libraries(collbench_main PUBLIC collbench_runner)

include("${CMAKE_CURRENT_LIST_DIR}/collbench-optional.cmake")
