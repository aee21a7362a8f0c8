// The blocks, sizes and bus factors of all_gather_v, reduce_scatter_v and neighbour_exchange.
#include "support/catch.hpp"
#include "support/plans.hpp"

using namespace collbench;
using namespace collbench::detail;

namespace {

const registry::registration_list& uneven_entries() {
  static const registry::registration_list entries = [] {
    registry::registration_list all;
    enter<all_gather_v<>>(all);
    enter<neighbour_exchange<>>(all);
    return all;
  }();
  return entries;
}

std::vector<int> grid_neighbours(const std::string& pattern, int ranks, int rank) {
  const auto graph = plan::make_traffic(plan::parse_traffic(pattern), ranks, true, block_for::neighbour);
  return partitions({.count = 4, .ranks = ranks, .traffic = graph.get()}, rank, block_for::neighbour)
      .in.peers;
}

}  // namespace

TEST_CASE("a grid's neighbours are one step away", "[uneven]") {
  CHECK(grid_neighbours("grid:3x4", 12, 0) == std::vector{1, 4});
  CHECK(grid_neighbours("grid:3x4", 12, 5) == std::vector{1, 4, 6, 9});
  CHECK(grid_neighbours("torus:3x4", 12, 0) == std::vector{1, 3, 4, 8});
  CHECK(grid_neighbours("torus", 12, 0) == grid_neighbours("torus:4x3", 12, 0));
  CHECK(grid_neighbours("torus:3d", 8, 0) == std::vector{1, 2, 4});
  CHECK(grid_neighbours("torus:2d", 7, 0) == std::vector{1, 6});
  CHECK(grid_neighbours("torus", 1, 0) == std::vector{0});
  CHECK_THROWS_WITH(grid_neighbours("grid:3x4", 8, 0), has("does not fit a group of 8"));
  for (const char* bad : {"grid:0x4", "grid:", "torus:0d", "grid:2x", "grid:-2x2"})
    CHECK_THROWS_WITH(plan::parse_traffic(bad), has("as grid:2x4"));
}

TEST_CASE("a neighbour's block does not shrink with the group", "[uneven]") {
  const plan::run_plan p = plan_for("neighbour_exchange --sizes 64", 1024, uneven_entries());
  const plan::comparison& only = p.comparisons.at(0);
  CHECK(only.bytes() == 64);
  CHECK(only.call.sent(0, 1) == 4);
  CHECK(only.collective->bus_factor(only.call) == 1);
}

TEST_CASE("an uneven bus factor is that of the busiest rank", "[uneven]") {
  for (const auto& [arguments, factor] : {std::pair{"all_gather_v --traffic uniform", 0.75},
                                          std::pair{"all_gather_v --traffic skewed", 22.0 / 25},
                                          std::pair{"all_gather_v --traffic distance", 1.0},
                                          std::pair{"neighbour_exchange --traffic uniform", 0.75}}) {
    const plan::run_plan p = plan_for(concat(arguments, " --sizes 4800"), 4, uneven_entries());
    const plan::comparison& only = p.comparisons.at(0);
    CHECK(only.bytes() == 4800);
    CHECK(only.collective->bus_factor(only.call) == Approx(factor));
  }
}

TEST_CASE("an uneven size is the largest buffer", "[uneven]") {
  for (const registry::collective_spec& quick :
       {registry::specify<all_gather_v<>>(), registry::specify<reduce_scatter_v<>>(),
        registry::specify<neighbour_exchange<>>()}) {
    for (const char* name : {"skewed:2", "distance", "grid:2d", "torus:3d"}) {
      const plan::traffic_choice choice = plan::parse_traffic(name);
      if (plan::is_grid(choice) && quick.division == block_for::rank) continue;
      for (int ranks = 1; ranks <= 18; ++ranks) {
        registry::collective_spec thorough = quick;
        thorough.built_in = false;
        const auto pattern = plan::make_traffic(choice, ranks, true, quick.division);
        const shape s{.count = 37, .ranks = ranks, .traffic = pattern.get()};
        CHECK(quick.bytes(s) == thorough.bytes(s));
      }
    }
  }
}

TEST_CASE("a sweep has its own traffic, unless the options name another", "[uneven]") {
  registry::registration_list entries;
  enter<neighbour_exchange<>>(entries).bytes(96).traffic("grid:1d").traffic(
      "star", [](int from, int to, int /*ranks*/) { return from == 0 && to != 0; });
  const plan::run_plan p = plan_for("-d f32", 4, entries);
  CHECK_THAT(p.comparisons.at(0).contenders[0].name, has("/traffic:grid:1d/bytes:96"));
  CHECK(p.comparisons.at(1).call.sent(0, 3) == 8);
  CHECK(!p.comparisons.at(1).call.connects(3, 0));
  CHECK(plan_for("--traffic torus", 4, entries).comparisons.size() == 1);
  enter<neighbour_exchange<>>(entries).traffic("tours");
  CHECK_THROWS_WITH(plan_for("-d f32", 4, entries), has("names no pattern"));
  CHECK_THAT(join(plan_for("all_gather_v --traffic grid", 4, uneven_entries()).notes), has("has no grid"));
}
