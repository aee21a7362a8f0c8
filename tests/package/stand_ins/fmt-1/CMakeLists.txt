# Stands in for a release that is built with CMake.
cmake_minimum_required(VERSION 3.22)
project(fmt CXX)
file(WRITE "${PROJECT_BINARY_DIR}/fmt.cpp" "int pinned_fmt() { return 1; }\n")
add_library(fmt "${PROJECT_BINARY_DIR}/fmt.cpp")
install(TARGETS fmt EXPORT fmt INCLUDES DESTINATION include)
install(EXPORT fmt NAMESPACE fmt:: FILE fmt-config.cmake DESTINATION lib/cmake/fmt)
install(FILES pinned_fmt.h TYPE INCLUDE)
