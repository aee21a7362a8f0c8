#include <collbench/runner/entry_definitions.hpp>
