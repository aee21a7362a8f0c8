find_package(Catch2 REQUIRED)
add_library(test_support INTERFACE)
target_include_directories(test_support INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(test_support INTERFACE COLLBENCH_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                                                  COLLBENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support INTERFACE collbench_tool)

add_library(test_framework INTERFACE)
target_link_libraries(test_framework INTERFACE test_support)
target_compile_options(test_framework INTERFACE ${COLLBENCH_UNTIMED_FLAGS})
add_library(catch_main STATIC support/catch_main.cpp)
target_compile_options(catch_main PRIVATE -O0)
target_compile_features(catch_main PRIVATE cxx_std_20)
target_link_libraries(catch_main PUBLIC Catch2::Catch2)
target_link_libraries(test_framework INTERFACE catch_main)
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  target_compile_definitions(catch_main PUBLIC COLLBENCH_CATCH2_V3)
endif()

function(add_skipped_test name reason)
  add_test(NAME ${name} COMMAND sh -c "echo 'skipped: ${reason}'; exit 77")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# The cases tagged [needs_X] become the test SUITE.X, so that they can show as skipped while the others pass.
function(add_tests_of suite)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "FILTER" "NEEDS;PROPERTIES")
  foreach(need IN LISTS given_NEEDS)
    add_test(NAME ${suite}.${need} COMMAND ${suite}_tests "[needs_${need}]")
    string(APPEND given_FILTER "~[needs_${need}]")
  endforeach()
  add_test(NAME ${suite} COMMAND ${suite}_tests "${given_FILTER}")
  list(TRANSFORM given_NEEDS PREPEND ${suite}.)
  set_tests_properties(${suite} ${given_NEEDS} PROPERTIES SKIP_RETURN_CODE 77 ${given_PROPERTIES})
endfunction()

function(add_suite folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_framework)
  # One translation unit for each suite: the libraries' headers take longer to compile than the tests.
  set_target_properties(${folder}_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                        UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
endfunction()

add_suite(unit)
# Its views stand for a user's ranges of sizes and algorithms.
find_package(range-v3 REQUIRED)
target_link_libraries(unit_tests PRIVATE range-v3::range-v3)
add_tests_of(unit NEEDS data)

# In a folder of its own, so that only a test that asks for it finds it.
add_library(mock_nvml MODULE support/mock_nvml.cpp)
target_compile_features(mock_nvml PRIVATE cxx_std_20)
# Like the real library, it is called through pointers whose types only resemble its own.
target_compile_options(mock_nvml PRIVATE -fno-sanitize=all)
set_target_properties(mock_nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1
                                           LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/mock_nvml")
add_dependencies(unit_tests mock_nvml)
target_compile_definitions(unit_tests PRIVATE COLLBENCH_MOCK_NVML="$<TARGET_FILE:mock_nvml>")

add_executable(on_ranks support/on_ranks.cpp)
target_link_libraries(on_ranks PRIVATE test_support)
add_suite(ranks)
foreach(ranks 1 2 3 4)
  add_test(NAME ranks.${ranks} COMMAND on_ranks ${ranks} $<TARGET_FILE:ranks_tests>)
  set_tests_properties(ranks.${ranks} PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL TRUE)
endforeach()

foreach(program subject slips)
  add_executable(${program} program/${program}.cpp)
  target_link_libraries(${program} PRIVATE test_support)
endforeach()
add_suite(program)
# It only starts programs and reads what they write. They are what the sanitizers must see.
target_compile_options(program_tests PRIVATE -fno-sanitize=all)
# AddressSanitizer holds freed memory back, reserves terabytes of addresses, and must be the first library.
if(COLLBENCH_SANITIZE)
  add_skipped_test(program.allocator "built with AddressSanitizer")
endif()
add_tests_of(program NEEDS data open_mpi two_hosts gdb FILTER "$<$<BOOL:${COLLBENCH_SANITIZE}>:~[allocator]>"
             PROPERTIES RUN_SERIAL TRUE)

foreach(part UCX UCC)
  if(collbench_has_${part})
    target_compile_definitions(program_tests PRIVATE COLLBENCH_WITH_${part})
  else()
    string(TOLOWER ${part} transport)
    add_skipped_test(program.${transport} "built without ${transport}")
  endif()
endforeach()

find_file(COLLBENCH_COMPARE_PY compare.py PATHS /usr/share/benchmark NO_DEFAULT_PATH)
if(COLLBENCH_COMPARE_PY)
  target_compile_definitions(program_tests PRIVATE COLLBENCH_COMPARE_PY="${COLLBENCH_COMPARE_PY}"
                                                   COLLBENCH_PYTHON="/usr/bin/python3")
else()
  add_skipped_test(program.compare_py "compare.py, which libbenchmark-tools has, is not installed")
endif()

if(TARGET collbench::nccl)
  add_executable(gpu_subject gpu/subject.cpp)
  target_link_libraries(gpu_subject PRIVATE test_support collbench::main collbench::nccl)
  add_suite(gpu)
  add_test(NAME gpu COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/gpu/if_gpu.sh" $<TARGET_FILE:gpu_tests>)
else()
  add_skipped_test(gpu "built without nccl")
endif()
set_tests_properties(gpu PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL TRUE)
add_subdirectory(library_mocks)

add_test(NAME package.pkg_config COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/package/pkg_config.sh" "${PROJECT_BINARY_DIR}"
                                         "${MPI_CXX_COMPILER}")
set_tests_properties(package.pkg_config PROPERTIES LABELS build SKIP_RETURN_CODE 77 ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}")

# Open MPI 4 would otherwise wait two seconds after each job that fails on purpose.
set(environment OMPI_MCA_odls_base_sigkill_timeout=0 OMPI_MCA_mtl=^psm,psm2,ofi)

# The libraries of Intel's networks sleep for 0.2 s when they are loaded, which is most of a launch. MPI_T loads even
# the components that are excluded, so Debian's Open MPI 4 gets a folder of links to all the others.
get_filename_component(mpi_folder "${MPI_mpi_LIBRARY}" DIRECTORY)
file(GLOB components "${mpi_folder}/openmpi3/mca_*.so")
if(components)
  list(FILTER components EXCLUDE REGEX "_(psm2?|ofi)\\.so$")
  set(links "${CMAKE_CURRENT_BINARY_DIR}/open_mpi_components")
  file(REMOVE_RECURSE "${links}")
  file(MAKE_DIRECTORY "${links}")
  foreach(component IN LISTS components)
    cmake_path(GET component FILENAME name)
    file(CREATE_LINK "${component}" "${links}/${name}" SYMBOLIC)
  endforeach()
  list(APPEND environment "OPAL_PKGLIBDIR=${links}")
endif()
get_directory_property(tests TESTS)
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT ${environment})

# For `./run lint`: the runner and the collbench program as one file, so that clang-tidy reads the library once for
# them all. Only in a file with this name does its analyzer follow the sources that are included.
get_target_property(sources collbench SOURCES)
set(text "")
foreach(source "${PROJECT_SOURCE_DIR}/cmake/runner.cpp" ${sources})
  cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${PROJECT_SOURCE_DIR}/tools/collbench")
  string(APPEND text "#include \"${source}\"  // NOLINT(bugprone-suspicious-include)\n")
endforeach()
file(CONFIGURE OUTPUT UnifiedSource.cpp CONTENT "${text}")
add_library(unified_source OBJECT EXCLUDE_FROM_ALL "${CMAKE_CURRENT_BINARY_DIR}/UnifiedSource.cpp")
get_target_property(libraries collbench LINK_LIBRARIES)
target_link_libraries(unified_source PRIVATE ${libraries})

if(NOT COLLBENCH_TESTS_OF_BUILD)
  return()
endif()

foreach(stress shm_stress shm_stress_sanitized)
  add_executable(${stress} stress/shm_stress.cpp)
  target_include_directories(${stress} PRIVATE "${COLLBENCH_INCLUDE_DIR}")
  target_compile_features(${stress} PRIVATE cxx_std_20)
  target_link_libraries(${stress} PRIVATE Threads::Threads)
endforeach()
target_compile_options(shm_stress_sanitized PRIVATE -fsanitize=thread -O1 -g)
target_link_options(shm_stress_sanitized PRIVATE -fsanitize=thread)
add_test(NAME shm.million COMMAND shm_stress 2 1000000)
add_test(NAME shm.crowded COMMAND shm_stress 8 20000)
# GCC 12's sanitizer cannot start under the address randomisation of recent kernels.
add_test(NAME shm.sanitized COMMAND setarch -R $<TARGET_FILE:shm_stress_sanitized> 3 10000)
set_tests_properties(shm.million shm.crowded shm.sanitized PROPERTIES RUN_SERIAL TRUE LABELS build)

foreach(how installed fetched)
  add_test(NAME package.${how}
           COMMAND "${CMAKE_COMMAND}" -DHOW=${how} "-DSOURCE=${PROJECT_SOURCE_DIR}" "-DBUILD=${PROJECT_BINARY_DIR}"
                   "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DMPI=${MPI_CXX_COMPILER}" "-DPREFIXES=${CMAKE_PREFIX_PATH}"
                   -P "${CMAKE_CURRENT_SOURCE_DIR}/package/use_package.cmake")
  set_tests_properties(package.${how} PROPERTIES LABELS build)
endforeach()

if(EXISTS "${collbench_built_releases}")
  add_skipped_test(package.dependencies "not all libraries are installed")
else()
  add_test(NAME package.dependencies COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/package/dependencies.sh" "${MPI_CXX_COMPILER}"
                                             ${CMAKE_PREFIX_PATH})
endif()
set_tests_properties(package.dependencies PROPERTIES LABELS build ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}")

add_test(NAME package.paper COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/package/paper.sh" "${PROJECT_BINARY_DIR}")
set_tests_properties(package.paper PROPERTIES LABELS build RUN_SERIAL TRUE SKIP_RETURN_CODE 77
                     ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}")

find_program(COLLBENCH_SMPIRUN smpirun)
if(COLLBENCH_SMPIRUN)
  add_test(NAME simulated COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/simulated/check.sh" "${PROJECT_BINARY_DIR}/simulated")
else()
  add_skipped_test(simulated "SimGrid is not installed")
endif()
set_tests_properties(simulated PROPERTIES LABELS build SKIP_RETURN_CODE 77)

add_subdirectory(compile)
