// The halo exchange of a one-dimensional stencil: as a collective of our own, as the built-in exchange among
// neighbours, and as plain code that nothing checks.
#include <collbench/main.hpp>
#include <collbench/transport/mpi.hpp>

using namespace collbench;

// The input is a rank's left and right edges. The output is its neighbours' edges that face it.
struct halo : collective_defaults<double> {
  static constexpr std::string_view name = "halo";
  static constexpr bool has_in_place = false;

  static layout buffers(shape s, int /*rank*/) { return {.in = s.count / 2 * 2, .out = s.count / 2 * 2}; }

  static std::vector<piece> expected(shape s, int rank) {
    const std::size_t edge = s.count / 2;
    return {{.count = edge, .first_rank = (rank + s.ranks - 1) % s.ranks, .from = edge},
            {.count = edge, .first_rank = (rank + 1) % s.ranks, .from = 0}};
  }
};

struct both_ways_at_once {
  static constexpr std::string_view name = "both_ways_at_once";

  template <point_to_point X>
  void operator()(comm<X>& c, call<halo> a) const {
    // On two ranks both neighbours are the same, and messages match in order.
    c.exchange(to(c.around(1), a.in.chunk(1, 2)), from(c.around(-1), a.out.chunk(0, 2)),
               to(c.around(-1), a.in.chunk(0, 2)), from(c.around(1), a.out.chunk(1, 2)));
  }
};

COLLBENCH(mpi, halo).algorithms(both_ways_at_once{}).bytes(16, 1_MiB, 16);

COLLBENCH(mpi, neighbour_exchange<double>)
    .traffic("grid:1d")
    .traffic("to_the_right", [](int from, int to, int ranks) { return to == (from + 1) % ranks; })
    .bytes(1_KiB);

struct shift_edge {
  std::vector<char> edge;

  void set_up(comm<mpi>& /*c*/, std::size_t bytes) { edge.resize(bytes); }

  void operator()(comm<mpi>& c, std::size_t bytes) {
    MPI_Sendrecv_replace(edge.data(), static_cast<int>(bytes), MPI_CHAR, c.around(1), 0, c.around(-1), 0,
                         c.backend(), MPI_STATUS_IGNORE);
    c.count("edge_bytes", bytes);
  }
};

COLLBENCH(mpi, any_code).code("shift_edge", shift_edge{})->RangeMultiplier(4)->Range(8, 1 << 20);
COLLBENCH_MAIN();
