// The two ways into the runner. With headers alone they are inline. collbench::mpi and the other CMake
// targets compile them once, in the user's build, so that an edit to an algorithm does not.
#pragma once

#include <collbench/detail/registry/registry.hpp>
#include <collbench/detail/util/compiler.hpp>
#include <collbench/detail/util/runner_abi.hpp>
#include <ostream>
#include <string>
#include <vector>

#ifdef COLLBENCH_LINKS_RUNNER
#define COLLBENCH_ENTRY [[gnu::abi_tag(COLLBENCH_RUNNER_ABI)]]
#else
#define COLLBENCH_ENTRY inline
#endif

#ifdef COLLBENCH_INSTALLED_RUNNER
/// The runner that pkg-config names was compiled earlier, and knows nothing of this program's build.
extern "C" [[gnu::used]] inline const char* collbench_build_facts() { return "compiler=" COLLBENCH_COMPILER; }
#endif

namespace collbench {

/// Runs what is registered, with collbench's options and Google Benchmark's, and returns the exit status.
/// Call it once, on every rank. If MPI is already initialised, it is left so.
COLLBENCH_ENTRY int run(int argc, char** argv);

/// The same on every rank. `REQUIRE(check<...>(...))` shows the text when it fails.
struct check_report {
  bool right = false;  ///< Something was checked, and nothing was wrong.
  std::string text;

  explicit operator bool() const { return right; }
  friend std::ostream& operator<<(std::ostream& out, const check_report& report) {
    return out << report.text;
  }
};

/// Where a collective leaves its type or operator open, an empty list means f32, or sum.
struct check_options {
  std::vector<datatype> types{};
  std::vector<reduction> operators{};
  std::vector<std::size_t> counts{};  ///< In place of the awkward ones.
  double timeout = 60;                ///< A hang ends the process, with status 4.
  bool share_gpus = false;
};

namespace detail::app {
/// `further_help` follows the options in --help.
COLLBENCH_ENTRY exit_status run_program(const std::vector<std::string>& argv,
                                        std::string_view further_help = {});
COLLBENCH_ENTRY check_report check_registry(const registry::registration_list& entries,
                                            const check_options& asked);
}  // namespace detail::app

}  // namespace collbench
