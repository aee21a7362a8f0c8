# Run at every build: writes OUTPUT with the project's commit and flags, and touches it only when they change.
cmake_minimum_required(VERSION 3.22)
find_program(git git)
set(facts "type=${TYPE}\nflags=${FLAGS}")
execute_process(COMMAND "${git}" -C "${PROJECT}" rev-parse HEAD OUTPUT_VARIABLE commit RESULT_VARIABLE failed
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT failed)
  execute_process(COMMAND "${git}" -C "${PROJECT}" --no-optional-locks status --porcelain --untracked-files=no
                  OUTPUT_VARIABLE changes)
  set(dirty true)
  if(changes STREQUAL "")
    set(dirty false)
  endif()
  string(APPEND facts "\ncommit=${commit}\ndirty=${dirty}")
endif()
file(CONFIGURE OUTPUT "${OUTPUT}" @ONLY
     CONTENT "extern \"C\" const char* collbench_build_facts() { return R\"facts(@facts@)facts\"; }\n")
