// Programs whose names meet ours, options that no case follows, and the size of a user's collective.
#include "support/catch.hpp"
#include "support/plans.hpp"

using namespace collbench;
using namespace collbench::detail;

namespace {

using name_list = std::vector<std::string>;

struct does_nothing {
  template <collective C>
  void operator()(comm<mpi>& /*c*/, call<C> /*a*/) const {}
};

struct own_capital_ring {
  static constexpr std::string_view name = "Ring";
  int lanes = 2;

  void operator()(comm<mpi>& /*c*/, call<all_reduce<float>> /*a*/) const {}
};

template <int Version>
struct own_ring : does_nothing {
  static constexpr std::string_view name = "ring";
};

struct own_native : does_nothing {
  static constexpr std::string_view name = "native";
};

/// Rank r sends r + 1 blocks to the root.
struct staircase : collective_defaults<float> {
  static constexpr std::string_view name = "Bcast";
  static constexpr bool rooted = true;
  static inline int asked = 0;

  static layout buffers(shape s, int rank) {
    ++asked;
    const auto n = static_cast<std::size_t>(s.ranks);
    return {.in = s.blocks(rank + 1), .out = rank == s.root ? s.count * n * (n + 1) / 2 : 0};
  }
  static std::vector<piece> expected(shape /*s*/, int /*rank*/) { return {}; }
};

struct unnamed_collective : all_reduce<float> {};

struct unnamed_transport : mpi {
  using mpi::mpi;
};

struct unnamed_topology : topology::world {};
struct unnamed_binding : binding::inherit {};

struct strided_topology {
  static constexpr std::string_view name = "Pairs";
  int stride = 1;

  [[nodiscard]] membership place(const machine& /*job*/, int rank) const { return {rank % stride, rank}; }
};

std::vector<type_id> algorithm_types_in(const plan::run_plan& p) {
  std::vector<type_id> found;
  for (const plan::planned_contender& m : p.comparisons.at(0).contenders) found.push_back(m.runs->type);
  return found;
}

}  // namespace

TEST_CASE("a program's own algorithm wins its name, and the library's stays within reach") {
  registry::registration_list entries;
  enter<all_reduce<float>>(entries).algorithms(own_capital_ring{});
  for (const std::string name : {"Ring", "ring", "RING:lanes=4"})
    CHECK(algorithm_types_in(plan_for("--algorithm " + name, 2, entries)) ==
          std::vector{type_id_of<own_capital_ring>});
  CHECK(algorithm_types_in(plan_for("--algorithm collbench:ring", 2, entries)) ==
        std::vector{type_id_of<ring>});

  registry::registration_list others;
  enter<all_reduce<float>>(others).algorithms(own_ring<1>{}, own_native{}, own_ring<2>{});
  enter<all_gather<>>(others);
  const plan::run_plan all = plan_for("all_reduce --algorithm all", 2, others);
  const name_list labels = labels_in(all);
  CHECK(join(labels).starts_with("ring, native, ring#2, collbench:native, nonblocking"));
  CHECK(contains<std::string>(labels, "collbench:ring"));
  // The command that --check-only prints names a contender by its label.
  for (const plan::planned_contender& m : all.comparisons.at(0).contenders) {
    const plan::run_plan alone = plan_for("all_reduce --sizes 8 --algorithm " + m.label, 2, others);
    CHECK(labels_in(alone) == name_list{m.label});
    CHECK(algorithm_types_in(alone) == std::vector{m.runs->type});
  }
  CHECK(labels_in(plan_for("all_gather --algorithm ring", 2, others)) == name_list{"ring"});
}

TEST_CASE("a label means one algorithm in all sweeps of a table") {
  registry::registration_list entries;
  enter<all_reduce<float>>(entries).algorithms(ring{}, own_ring<1>{}).bytes(8);
  enter<all_reduce<float>>(entries).algorithms(own_ring<2>{}).bytes(16);
  const plan::run_plan p = plan_for("-n 1", 2, entries);
  CHECK(labels_in(p) == name_list{"collbench:ring", "ring"});
  CHECK(p.comparisons.at(1).contenders.at(0).label == "ring#2");
}

TEST_CASE("an algorithm is missed only where no sweep has it") {
  registry::registration_list entries;
  enter<all_reduce<float>>(entries).algorithms(own_capital_ring{});
  enter<all_reduce<>>(entries);
  enter<broadcast<>>(entries);
  CHECK(plan_for("--algorithm Ring", 2, entries).notes ==
        name_list{"broadcast on mpi has no algorithm Ring"});
}

TEST_CASE("two policies never share a name") {
  registry::registration_list entries;
  enter<all_reduce<>>(entries);
  const auto refusal = [&](const std::string& kinds) {
    CHECK_THROWS_WITH(plan_for("-n 1", 2, entries), has("two " + kinds + " are called"));
    entries.resize(1);
  };
  enter<unnamed_collective>(entries).algorithms(own_native{});
  refusal("collectives");
  registry::add_to<unnamed_transport, staircase, topology::world, binding::inherit>(entries);
  refusal("transports");
  enter<all_reduce<>>(entries).topologies(unnamed_topology{});
  refusal("topologies");
  enter<all_reduce<>>(entries).topologies(strided_topology{1});
  enter<all_reduce<>>(entries).topologies(strided_topology{2});
  refusal("topologies");
  enter<all_reduce<>>(entries).bindings(unnamed_binding{});
  refusal("bindings");

  enter<all_reduce<float>>(entries).topologies(topology::pairs{});
  enter<all_reduce<float>>(entries).topologies(strided_topology{1});
  enter<all_reduce<>>(entries).topologies(strided_topology{1});
  CHECK(plan_for("--topology Pairs", 4, entries).comparisons.at(0).call.ranks == 4);
  CHECK(plan_for("--topology pairs", 4, entries).comparisons.at(0).call.ranks == 2);

  CHECK_THROWS_WITH(plan_for("--traffic a/m.txt,b/m.txt"), has("would both be called file:m.txt"));
}

TEST_CASE("a user's collective wins its name, and has the size of its largest buffer") {
  registry::registration_list entries;
  enter<broadcast<>>(entries);
  enter<staircase>(entries).algorithms(own_native{});
  const plan::run_plan p = plan_for("bcast --sizes 64K -r 3", 4, entries);
  REQUIRE(p.comparisons.size() == 1);
  const int asked = staircase::asked;
  CHECK(p.comparisons[0].bytes() == 655'360);
  CHECK(staircase::asked == asked);
  CHECK(p.comparisons[0].contenders.at(0).name.ends_with("bytes:655360"));
  CHECK_THAT(join(p.notes), has("largest buffer"));
  CHECK_THROWS_WITH(plan_for("bcast --traffic skewed", 4, entries), has("Bcast has no uneven blocks"));
}

TEST_CASE("a built-in collective's size is its largest buffer too") {
  []<class... Cs>(collective_list<Cs...>) {
    for (const registry::collective_spec& quick : {registry::specify<Cs>()...}) {
      registry::collective_spec thorough = quick;
      thorough.built_in = false;
      CAPTURE(quick.name);
      CHECK(quick.built_in);
      for (const int ranks : {2, 3, 8}) {
        const shape s{.count = quick.carries_data ? 7U : 0U, .ranks = ranks, .root = 1};
        CHECK(quick.bytes(s) == thorough.bytes(s));
      }
    }
  }(all_collectives{});
}

TEST_CASE("an option that every selected case ignores is refused") {
  registry::registration_list entries;
  enter<all_reduce<float>>(entries);
  enter<all_gather<>>(entries);
  enter<broadcast<>>(entries);
  enter<barrier>(entries);
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"--traffic skewed", "--traffic would have no effect"},
           {"all_gather barrier -o max", "-o would have no effect: all_gather, barrier have no operator"},
           {"all_reduce all_gather -o max", "registers only all_reduce f32 sum"},
           {"-r 1 --algorithm ring", "-r would have no effect"},
           {"barrier -d f64", "barrier has no data"},
           {"barrier --sizes 1K", "barrier has no data"},
           {"barrier --buffers reused", "barrier has no data"},
           {"--check-only -e 1M", "--counts"},
           {"--check-only --topology pairs", "--topology would have no effect"},
           {"--check-only --mode pipelined", "--mode would have no effect"},
           {"-n 5 --time 1", "--time would have no effect"},
           {"--budget 1 --time 1", "--time would have no effect"},
           {"-N 0 --time 1", "never ends"},
           {"-n 5 --budget 1", "--budget would have no effect"}}) {
    CAPTURE(arguments);
    CHECK_THROWS_WITH(plan_for(arguments, 2, entries), has(cause));
  }
  for (const char* arguments : {"all_gather -o sum -r 0 --traffic uniform", "all_gather -o all -r all",
                                "barrier --method imb", "barrier broadcast -r 1 --sizes 8 -d f64"})
    CHECK_FALSE(plan_for(arguments, 2, entries).comparisons.empty());
}

TEST_CASE("every description in the help stands apart from its option") {
  for (const std::string& line : split(options_for("-h").help, '\n')) {
    if (line.starts_with("  -")) CHECK_THAT(line.substr(2), has("  "));
  }
}
