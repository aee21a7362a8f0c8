add_library(collbench_tool INTERFACE)
target_include_directories(collbench_tool INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(collbench_tool INTERFACE collbench::mpi pugixml::pugixml tomlplusplus::tomlplusplus)

add_executable(collbench main.cpp records.cpp)
target_link_libraries(collbench PRIVATE collbench_tool)
# Like the runner, nothing in it is timed.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS "${COLLBENCH_UNTIMED_FLAGS}")
