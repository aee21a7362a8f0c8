# Builds a pinned release as a static library, into a prefix of its own. That happens while configuring and apart
# from the user's project, which so gains no targets, options or install rules from it.

# Runs a command in the caller's `source`, and shows its output only if it fails.
function(collbench_build_step)
  execute_process(COMMAND "${CMAKE_COMMAND}" -E env --unset=DESTDIR ${ARGN} WORKING_DIRECTORY "${source}"
                  RESULT_VARIABLE failed OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(failed)
    list(JOIN ARGN " " command)
    message(NOTICE "${output}")
    message(FATAL_ERROR "collbench: this failed in ${source}:\n  ${command}")
  endif()
endfunction()

function(collbench_build_with_cmake source prefix jobs)
  set(options -DBENCHMARK_ENABLE_TESTING=OFF -DBENCHMARK_ENABLE_WERROR=OFF -DBENCHMARK_INSTALL_DOCS=OFF
              -DBENCHMARK_INSTALL_TOOLS=OFF -DFMT_DOC=OFF -DFMT_TEST=OFF -DJSON_BuildTests=OFF)
  # Google Benchmark would take its version from the tags of the repository around the build folder.
  list(APPEND options -DCMAKE_DISABLE_FIND_PACKAGE_Git=ON)
  foreach(variable CMAKE_MAKE_PROGRAM CMAKE_TOOLCHAIN_FILE CMAKE_CXX_COMPILER)
    if(${variable})
      list(APPEND options "-D${variable}=${${variable}}")
    endif()
  endforeach()
  collbench_build_step(
    "${CMAKE_COMMAND}" -S . -B built -G "${CMAKE_GENERATOR}" ${options} "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS} -w"
    -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=OFF -DCMAKE_POSITION_INDEPENDENT_CODE=ON
    "-DCMAKE_INSTALL_PREFIX=${prefix}" -DCMAKE_INSTALL_LIBDIR=lib)
  collbench_build_step("${CMAKE_COMMAND}" --build built --config Release --parallel ${jobs})
  collbench_build_step("${CMAKE_COMMAND}" --install built --config Release)
endfunction()

function(collbench_build_hwloc source prefix jobs)
  set(options cairo libxml2 libudev pci opencl cuda nvml rsmi levelzero gl shared dependency-tracking)
  # Without these it needs no other library. It still reads the PCI devices from /sys.
  list(TRANSFORM options PREPEND --disable-)
  if(CMAKE_C_COMPILER)
    list(APPEND options "CC=${CMAKE_C_COMPILER}")
  endif()
  # MPI loads an hwloc of its own, whose calls must not end up in this one.
  collbench_build_step(./configure ${options} --enable-static --with-pic --with-hwloc-symbol-prefix=collbench_)
  collbench_build_step(make -C hwloc -j ${jobs})
  # Its install rules fail on a path with a space.
  file(COPY "${source}/hwloc/.libs/libhwloc.a" DESTINATION "${prefix}/lib")
  file(COPY "${source}/include" DESTINATION "${prefix}" FILES_MATCHING PATTERN *.h PATTERN private EXCLUDE)
endfunction()

# `prefix` exists only once all of it is there.
function(collbench_build_release name archive prefix)
  message(STATUS "collbench: building ${collbench_${name}_release}")
  set(work "${prefix}.work")
  file(REMOVE_RECURSE "${work}")
  file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${work}")
  set(source "${work}/${collbench_${name}_release}")

  set(jobs "$ENV{CMAKE_BUILD_PARALLEL_LEVEL}")
  if(NOT jobs)
    set(jobs 4)
  endif()
  if(name STREQUAL "hwloc")
    collbench_build_hwloc("${source}" "${work}/prefix" ${jobs})
  else()
    collbench_build_with_cmake("${source}" "${work}/prefix" ${jobs})
  endif()
  foreach(licence COPYING LICENSE LICENSE.md LICENSE.MIT)
    if(EXISTS "${source}/${licence}")
      file(COPY "${source}/${licence}" DESTINATION "${work}/prefix")
    endif()
  endforeach()
  file(RENAME "${work}/prefix" "${prefix}")
  file(REMOVE_RECURSE "${work}")
endfunction()
