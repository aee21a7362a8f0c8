#include <collbench/detail/model/migration.hpp>
#include <range/v3/view/iota.hpp>
#include <range/v3/view/transform.hpp>

#include "support/catch.hpp"
#include "support/plans.hpp"

using namespace collbench;
using namespace collbench::detail;

namespace {

using sizes = std::vector<std::size_t>;

sizes sizes_in(const plan::run_plan& p) {
  sizes found;
  for (const plan::comparison& compared : p.comparisons) found.push_back(compared.bytes());
  return found;
}

struct tunable {
  static constexpr std::string_view name = "tunable";
  int radix = 2;
  double share = 0.5;
  std::vector<int> state{};
  bool eager = true;
};

}  // namespace

TEST_CASE("sizes follow nccl-tests") {
  CHECK(sizes_in(plan_for("all_reduce -b 8 -e 100 -f 3")) == sizes{8, 24, 72});
  CHECK(sizes_in(plan_for("all_reduce -b 1M -e 3M")) == sizes{1_MiB, 2_MiB, 3_MiB});
  CHECK(sizes_in(plan_for("all_reduce -b1K -e2K -f1 --stepbytes=0.5K")) == sizes{1024, 1536, 2048});
  CHECK(sizes_in(plan_for("all_reduce -e 32")) == sizes{8, 16, 32});
  CHECK(sizes_in(plan_for("all_gather --sizes 1M", 8)) == sizes{1048576});
  CHECK(sizes_in(plan_for("all_gather --sizes 1M", 6)) == sizes{1048512});
  CHECK(sizes_in(plan_for("all_gather --sizes 1000 -d int8", 3)) == sizes{960});
}

TEST_CASE("bus factors follow nccl-tests") {
  CHECK(all_reduce<>::bus_factor(8) == 1.75);
  CHECK(all_reduce<>::bus_factor(1) == 0);
  for (const auto factor : {all_gather<>::bus_factor, reduce_scatter<>::bus_factor, all_to_all<>::bus_factor,
                            gather<>::bus_factor, scatter<>::bus_factor}) {
    CHECK(factor(8) == 0.875);
  }
  for (const auto factor : {broadcast<>::bus_factor, reduce<>::bus_factor, send_recv<>::bus_factor})
    CHECK(factor(8) == 1);
}

TEST_CASE("a size that rounds to nothing or to an earlier one is left out with a note") {
  const plan::run_plan p = plan_for("all_gather --sizes 64,128,130,256", 8);
  CHECK(sizes_in(p) == sizes{128, 256});
  CHECK_THAT(join(p.notes),
             has("64 B, which rounds to nothing") && has("130 B, which rounds to an earlier size"));
}

TEST_CASE("a name holds everything that changes what runs") {
  CHECK(plan_for("AllReduce --sizes 1K").comparisons.at(0).contenders.at(0).full_name() ==
        "all_reduce/f32/sum/mpi/native/world/inherit/out/latency/fresh/bytes:1024/manual_time");
  CHECK(plan_for("bcast --sizes 8 -r 1 -d double --placement in --mode pipelined --buffers reused "
                 "--algorithm chain:chunk=4k")
            .comparisons.at(0)
            .contenders.at(0)
            .name == "broadcast/f64/mpi/chain:chunk=4K/world/inherit/root:1/in/pipelined/reused/bytes:8");
  CHECK(plan_for("bcast --sizes 8 -r -1", 5).comparisons.size() == 5);
}

TEST_CASE("a slash in a user's name does not shift the parts of a case's") {
  registry::registration_list entries;
  enter<all_reduce<float>>(entries).algorithm("ring/v2",
                                              [](const float*, float*, int, MPI_Comm) { return 0; });
  const model::case_key parts =
      model::key_from_name(plan_for("--sizes 8", 2, entries).comparisons.at(0).contenders.at(0).full_name())
          .value_or(model::case_key{});
  CHECK(parts.algorithm == "ring|v2");
  CHECK(parts.topology == "world");
}

TEST_CASE("what cannot run is skipped with the reason") {
  const plan::run_plan half = plan_for("all_reduce -d half,float --sizes 8");
  CHECK(half.comparisons.size() == 1);
  CHECK_THAT(half.skipped.at(0).reason, has("MPI cannot reduce f16"));
  const plan::run_plan huge = plan_for("all_reduce -d i8 --sizes 2G");
  CHECK(huge.comparisons.size() == (MPI_VERSION >= 4 ? 1U : 0U));
  CHECK(huge.skipped.size() == (MPI_VERSION >= 4 ? 0U : 1U));
}

TEST_CASE("bad usage names its cause") {
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"all_redux",
            "unknown collective 'all_redux'; the valid ones are all_reduce, all_gather, broadcast"},
           {"--transport ucx", "the valid ones are mpi"},
           {"-g 2", "built without nccl"},
           {"broadcast --algorithm ring", "unknown algorithm 'ring'; the valid ones are native, nonblocking"},
           {"--algorithm chain:radix=2", "one of: chunk"},
           {"--peak 4GiB", "is not a rate"},
           {"--topology torus", "the valid ones are world"},
           {"--mode fast", "--mode: unknown mode 'fast'; the valid ones are latency, pipelined"},
           {"--rank 2", "unknown option '--rank'"},
           {"-q", "unknown option '-q'"},
           {"-x 1", "-x: nccl-tests has this option, but here NCCL_CTA_POLICY"},
           {"--transport mpi:eager=1", "mpi takes no options"},
           {"--transport mpi --memory cuda", "no mpi on cuda memory"},
           {"--memory flash", "the valid ones are host, cuda"},
           {"-G 1 -z 1", "a graph cannot wait"},
           {"--traffic distance:2", "between 0 and 1"},
           {"-b", "-b needs a value"},
           {"--samples --ranks 2", "a value is missing before --ranks"},
           {"-e 2Q", "-e: '2Q' is not a size"},
           {"-f 1.5", "-f: '1.5' is not a whole number"},
           {"-n 0", "-n: '0' is not a whole number from 1"},
           {"-b 2K -e 1K", "the sweep is empty"},
           {"-b 0 -e 1K -f 2", "the sweep is endless"},
           {"-b 8 -e 1K -i 0", "the sweep is endless"},
           {"-b 8 -e 1T -i 8", "more than 100000 cases"},
           {"-b 8 -e 64K -i 8 -d all", "more than 100000 cases"},
           {"-b 8 --sizes 8", "either --sizes or -b"},
           {"-r 2", "root 2 is outside a group of 2"},
           {"--benchmark_filter=(", "not a regular expression"},
           {"--benchmark_time_unit=weeks", "the valid ones are ns, us, ms, s"},
           {"--benchmark_repetitions=x", "--benchmark_repetitions: 'x'"}}) {
    CAPTURE(arguments);
    CHECK_THROWS_WITH(plan_for(arguments), has(cause));
  }
}

TEST_CASE("options narrow a program's own sweeps") {
  registry::registration_list entries;
  enter<all_reduce<float>>(entries)
      .algorithms(native{},
                  swept(&pipelined_ring::chunk,
                        ranges::views::iota(1, 3) | ranges::views::transform([](int i) { return i * 1024; })))
      .bytes(ranges::views::iota(1, 5) | ranges::views::transform([](int i) { return 100 * i; }));
  using names = std::vector<std::string>;
  CHECK(sizes_in(plan_for("-b 150", 2, entries)) == sizes{200, 300, 400});
  CHECK(labels_in(plan_for("-n 1", 2, entries)) ==
        names{"native", "pipelined_ring:chunk=1K", "pipelined_ring:chunk=2K"});
  CHECK(labels_in(plan_for("--algorithm ring,ring,pipelined_ring:chunk=2K", 2, entries)) ==
        names{"ring", "ring#2", "pipelined_ring:chunk=2K"});
  CHECK(labels_in(plan_for("--benchmark_filter=-native", 2, entries)).size() == 2);
  CHECK_THROWS_WITH(plan_for("-d f64", 2, entries), has("registers only all_reduce f32 sum"));

  registry::registration_list endless;
  enter<all_reduce<float>>(endless).bytes(ranges::views::iota(1));
  CHECK_THROWS_WITH(plan_for("-n 1", 2, endless), has("more than 100000 cases"));
}

TEST_CASE("numeric members are an algorithm's parameters") {
  tunable algorithm;
  CHECK(label_of(algorithm) == "tunable:radix=2:share=0.5:eager=1");
  for (const char* setting : {"radix=-4", "share=0.25", "eager=0"}) set_parameter(algorithm, setting);
  CHECK(label_of(algorithm) == "tunable:radix=-4:share=0.25:eager=0");
  CHECK_THROWS_WITH(set_parameter(algorithm, "radix=8G"), has("cannot hold 8G"));
}
