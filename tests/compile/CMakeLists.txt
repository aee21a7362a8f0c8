file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${COLLBENCH_INCLUDE_DIR}" "${COLLBENCH_INCLUDE_DIR}/*.hpp")
find_package(pugixml REQUIRED)
find_package(tomlplusplus REQUIRED)
set(parts pugixml::pugixml tomlplusplus::tomlplusplus)
foreach(part cuda nccl ucx ucc)
  if(TARGET collbench::${part})
    list(APPEND parts collbench::${part})
  else()
    list(FILTER headers EXCLUDE REGEX ${part})
  endif()
endforeach()

# These run the compiler directly, so that they can run side by side and need not produce code.
function(add_compile_test name)
  set(includes "$<TARGET_PROPERTY:collbench_header_flags,INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:collbench_header_flags,COMPILE_DEFINITIONS>")
  add_test(NAME compile.${name}
           COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only "-I$<JOIN:${includes},;-I>"
                   "-D$<JOIN:${definitions},;-D>" -xc++ ${ARGN}
           COMMAND_EXPAND_LISTS)
  set_tests_properties(compile.${name} PROPERTIES LABELS build)
endfunction()

function(add_mistake name sentence)
  add_compile_test(${name} -D${name} "${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cpp")
  set_tests_properties(compile.${name} PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*collbench: ${sentence}"
                                                  FAIL_REGULAR_EXPRESSION "error: .*error: ")
endfunction()

# The control: the same file without a mistake.
add_library(collbench_header_flags OBJECT mistakes.cpp)
target_link_libraries(collbench_header_flags PRIVATE collbench::collbench ${parts})
target_compile_options(collbench_header_flags PRIVATE -O0)

add_mistake(NOT_A_TRANSPORT "the first argument must be a transport")
add_mistake(NOT_A_COLLECTIVE "the second argument must be a collective")
add_mistake(NOT_A_TOPOLOGY "the third argument must be a topology")
add_mistake(NOT_A_BINDING "the fourth argument must be a binding")
add_mistake(NOT_AN_ELEMENT "the element type must be")
add_mistake(NO_NAME "an algorithm must be copyable and have a name")
add_mistake(OTHER_COLLECTIVE "this algorithm has no operator")
add_mistake(OTHER_SIGNATURE "a function must take")

foreach(header IN LISTS headers)
  add_compile_test(alone.${header} -include ${header} /dev/null)
endforeach()

# A definition that lacks `inline` would appear twice here.
list(TRANSFORM headers REPLACE "(.+)" "#include <\\1>\n")
string(JOIN "" everything "#undef COLLBENCH_LINKS_RUNNER\n" ${headers})
file(CONFIGURE OUTPUT first.cpp CONTENT "${everything}")
file(CONFIGURE OUTPUT second.cpp CONTENT "${everything}int main() {}\n")
add_executable(two_translation_units "${CMAKE_CURRENT_BINARY_DIR}/first.cpp" "${CMAKE_CURRENT_BINARY_DIR}/second.cpp")
target_link_libraries(two_translation_units PRIVATE collbench::collbench ${parts})
target_compile_options(two_translation_units PRIVATE -O0)
