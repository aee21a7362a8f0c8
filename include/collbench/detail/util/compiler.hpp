// The compiler's name and version, as a string literal.
#pragma once

#ifdef __clang__
#define COLLBENCH_COMPILER __VERSION__
#else
#define COLLBENCH_COMPILER "GCC " __VERSION__
#endif
