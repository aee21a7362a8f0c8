// Runs under the launcher, on any number of ranks.
#include <collbench/check.hpp>
#include <collbench/transport/mpi.hpp>

#include "support/catch.hpp"

using namespace collbench;

namespace {

/// Right, but for the last element of an output whose length is not the count.
struct assumes_equal_blocks {
  static constexpr std::string_view name = "assumes_equal_blocks";

  template <collective C>
  void operator()(comm<mpi>& c, call<C> a) const {
    c.link().native(a);
    if (!a.out.empty() && (a.in.size() % a.count != 0 || a.out.size() % a.count != 0))
      a.out[a.out.size() - 1] = 0.3F;
  }
};

}  // namespace

TEST_CASE("a fault that needs uneven blocks is found", "[uneven]") {
  const check_options one{.counts = {37}};
  // The first check starts MPI.
  const check_report gathered = check<mpi, all_gather_v<float>>(assumes_equal_blocks{}, one);
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  CHECK(gathered.right == (ranks == 1));
  CHECK(check<mpi, reduce_scatter_v<float>>(assumes_equal_blocks{}, one).right == (ranks == 1));
  // On two ranks, each has one neighbour, whose block has the count.
  CHECK(check<mpi, neighbour_exchange<float>>(assumes_equal_blocks{}, one).right == (ranks <= 2));
}
