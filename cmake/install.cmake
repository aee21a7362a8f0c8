include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/collbench")
configure_package_config_file(cmake/collbench-config.cmake.in collbench-config.cmake
                              INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(collbench-config-version.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/collbench TYPE INCLUDE)
install(FILES "${PROJECT_BINARY_DIR}/collbench-config.cmake" "${PROJECT_BINARY_DIR}/collbench-config-version.cmake"
              cmake/collbench-targets.cmake cmake/collbench-optional.cmake cmake/collbench-cuda.cmake
              cmake/build-facts.cmake cmake/main.cpp cmake/runner.cpp cmake/kernels.cu
        DESTINATION "${package_dir}")
# Optional, so that the headers can be installed without building anything.
install(TARGETS collbench OPTIONAL)
