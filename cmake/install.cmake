include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/collbench")
set(releases_dir "${CMAKE_INSTALL_LIBDIR}/collbench")
configure_package_config_file(cmake/collbench-config.cmake.in collbench-config.cmake
                              INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR releases_dir)
write_basic_package_version_file(collbench-config-version.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/collbench TYPE INCLUDE)
install(FILES "${PROJECT_BINARY_DIR}/collbench-config.cmake" "${PROJECT_BINARY_DIR}/collbench-config-version.cmake"
              cmake/collbench-targets.cmake cmake/collbench-optional.cmake cmake/collbench-cuda.cmake
              cmake/collbench-dependencies.cmake cmake/collbench-releases.cmake cmake/collbench-sources.cmake
              cmake/collbench-build-release.cmake
              cmake/build-facts.cmake cmake/main.cpp cmake/runner.cpp cmake/kernels.cu
        DESTINATION "${package_dir}")
# The libraries that had to be built go along, in a folder where they hide no other installation.
foreach(library IN LISTS collbench_libraries ITEMS pugixml)
  if(collbench_${library}_prefix)
    install(DIRECTORY "${collbench_${library}_prefix}" DESTINATION "${releases_dir}")
  endif()
endforeach()
include(cmake/pkg-config.cmake)
# Optional, so that the headers can be installed without building anything.
install(TARGETS collbench OPTIONAL)
