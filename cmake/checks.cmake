# For collbench's own programs only.
option(COLLBENCH_WERROR "Treat warnings as errors" OFF)

set(warnings -Wall -Wextra)
if(COLLBENCH_WERROR)
  list(APPEND warnings -Werror)
  set(collbench_nvcc_warnings -Werror=all-warnings)
endif()
list(JOIN warnings "," host_warnings)
list(APPEND collbench_nvcc_warnings "-Xcompiler=${host_warnings}")
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings};-Wpedantic;-Wconversion>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:${collbench_nvcc_warnings}>")

option(COLLBENCH_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
if(COLLBENCH_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=address,undefined;-fno-sanitize-recover=all>")
  add_link_options(-fsanitize=address,undefined)
endif()
