set(parts)
set(absent_parts "^$")
foreach(part cuda nccl ucx ucc schedule)
  if(TARGET collbench::${part})
    list(APPEND parts collbench::${part})
  else()
    string(APPEND absent_parts "|^collbench/(transport|memory)/${part}")
  endif()
endforeach()

# The control: the same files as below, without a mistake.
add_library(collbench_header_flags OBJECT mistakes.cpp hooks.cpp)
target_link_libraries(collbench_header_flags PRIVATE collbench_tool ${parts})
target_compile_options(collbench_header_flags PRIVATE -O0)

# The tests run the compiler directly, so that they can run side by side and need not produce code.
set(includes "$<TARGET_PROPERTY:collbench_header_flags,INCLUDE_DIRECTORIES>")
set(definitions "$<TARGET_PROPERTY:collbench_header_flags,COMPILE_DEFINITIONS>")
set(compile "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only "-I$<JOIN:${includes},$<SEMICOLON>-I>"
            "-D$<JOIN:${definitions},$<SEMICOLON>-D>" -xc++)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # As for the runner: it spares GCC its garbage collection.
  list(APPEND compile --param=ggc-min-heapsize=1048576)
endif()

# Passes if the compiler, with the further arguments, gives one error that matches the sentence.
function(expect_one_error name sentence)
  add_test(NAME compile.${name} COMMAND ${compile} ${ARGN} COMMAND_EXPAND_LISTS)
  set_tests_properties(compile.${name} PROPERTIES LABELS build PASS_REGULAR_EXPRESSION "error: [^\n]*${sentence}"
                                                  FAIL_REGULAR_EXPRESSION "error: .*error: ;warning: ")
endfunction()

function(add_mistake name sentence)
  expect_one_error(${name} "collbench: ${sentence}" -D${name} "${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cpp")
endfunction()

add_mistake(NOT_A_TRANSPORT "the first argument must be a transport")
add_mistake(NOT_A_COLLECTIVE "the second argument must be a collective")
add_mistake(NOT_A_TOPOLOGY "the third argument must be a topology")
add_mistake(NOT_A_BINDING "the fourth argument must be a binding")
add_mistake(NOT_AN_ELEMENT "the element type must be")
add_mistake(NO_NAME "an algorithm must be copyable and have a name")
add_mistake(OTHER_COLLECTIVE "this algorithm has no operator")
add_mistake(OTHER_SIGNATURE "a function must take")

foreach(hook exchange native poll needs_polling refuses declines version supports scratch_count prepare bind)
  string(TOUPPER "HOOK_${hook}" name)
  expect_one_error(${name} "collbench: an? [a-z]+.?'s ${hook} must" -D${name} "${CMAKE_CURRENT_SOURCE_DIR}/hooks.cpp")
endforeach()

set(every_include)
foreach(header collbench main check memory/host memory/cuda transport/mpi transport/shm transport/nccl transport/ucx
               transport/ucc)
  expect_one_error(cxx17.${header} "collbench needs C..20" -std=c++17 -include collbench/${header}.hpp /dev/null)
  list(APPEND every_include -include collbench/${header}.hpp)
endforeach()
expect_one_error(cxx17.together "collbench needs C..20" -std=c++17 ${every_include} /dev/null)

find_program(COLLBENCH_PYTHON3 python3)
if(COLLBENCH_PYTHON3)
  add_test(NAME compile.alone
           COMMAND "${COLLBENCH_PYTHON3}" "${CMAKE_CURRENT_SOURCE_DIR}/headers_alone.py" "${absent_parts}"
                   "${COLLBENCH_INCLUDE_DIR}" "${PROJECT_SOURCE_DIR}/tools/collbench" -- ${compile}
           COMMAND_EXPAND_LISTS)
else()
  add_skipped_test(compile.alone "Python 3 is not installed")
endif()
set_tests_properties(compile.alone PROPERTIES LABELS build RUN_SERIAL TRUE)

# Linking this object with itself fails if a definition in a header lacks `inline`.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${COLLBENCH_INCLUDE_DIR}" "${COLLBENCH_INCLUDE_DIR}/*.hpp")
list(FILTER headers EXCLUDE REGEX "${absent_parts}")
list(TRANSFORM headers REPLACE "(.+)" "#include <\\1>\n")
string(JOIN "" everything "#undef COLLBENCH_LINKS_RUNNER\n" ${headers})
file(CONFIGURE OUTPUT every_header.cpp CONTENT "${everything}")
add_library(every_header OBJECT "${CMAKE_CURRENT_BINARY_DIR}/every_header.cpp")
target_link_libraries(every_header PRIVATE collbench::collbench ${parts})
target_compile_options(every_header PRIVATE -O0)
add_test(NAME compile.twice COMMAND "${CMAKE_LINKER}" -r $<TARGET_OBJECTS:every_header> $<TARGET_OBJECTS:every_header>
                                    -o twice.o)
set_tests_properties(compile.twice PROPERTIES LABELS build)
