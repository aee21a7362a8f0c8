#include <collbench/main.hpp>
COLLBENCH_MAIN();
