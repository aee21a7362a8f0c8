// Prints the simulated microseconds that the harness takes between two calls: its traffic, since computing is
// free.
#include <collbench/main.hpp>
#include <collbench/transport/mpi.hpp>
#include <cstdio>

using namespace collbench;

namespace {

struct noting_gaps {
  static constexpr std::string_view name = "noting_gaps";

  void operator()(comm<mpi>& c, call<broadcast<float>> a) const {
    static double left = 0;
    if (c.rank() == 0 && left != 0) std::fprintf(stderr, "gap %.1f\n", 1e6 * (MPI_Wtime() - left));
    c.link().native(a);
    left = MPI_Wtime();
  }
};

}  // namespace

COLLBENCH(mpi, broadcast<float>).algorithms(noting_gaps{}).bytes(8);
COLLBENCH_MAIN();
