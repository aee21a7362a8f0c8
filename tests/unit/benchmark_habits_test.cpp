// Google Benchmark's calls on a sweep.
#include <benchmark/benchmark.h>

#include "support/catch.hpp"
#include "support/plans.hpp"

using namespace collbench;
using namespace collbench::detail;

namespace {

using byte_sweep = sweep<mpi, all_reduce<>>;

std::vector<std::size_t> sizes_after(void (*calls)(byte_sweep), const std::string& arguments = "-d u8") {
  registry::registration_list entries;
  calls(enter<all_reduce<>>(entries));
  std::vector<std::size_t> sizes;
  for (const plan::comparison& each : plan_for(arguments, 2, entries).comparisons)
    sizes.push_back(each.bytes());
  return sizes;
}

}  // namespace

TEST_CASE("ranges are Google Benchmark's", "[benchmark_habits]") {
  for (const std::int64_t first : std::array<std::int64_t, 6>{0, 1, 3, 8, 64, 100}) {
    for (const std::int64_t last :
         std::array<std::int64_t, 5>{100, 101, 512, 1 << 20, std::int64_t{1} << 40}) {
      for (const int n : {2, 3, 8, 10}) {
        registry::benchmark_habits ours{.multiplier = n};
        ours.add_range(first, last);
        ours.add_dense_range(first, 100, n);
        std::vector<std::int64_t> theirs = benchmark::CreateRange(first, last, n);
        for (const std::int64_t size : benchmark::CreateDenseRange(first, 100, n)) theirs.push_back(size);
        CHECK(std::vector<std::int64_t>(ours.sizes.begin(), ours.sizes.end()) == theirs);
      }
    }
  }
}

TEST_CASE("Google Benchmark's calls mix with ours", "[benchmark_habits]") {
  using sizes = std::vector<std::size_t>;
  CHECK(sizes_after([](byte_sweep s) { s->Range(8, 100)->RangeMultiplier(2); }) == sizes{8, 64, 100});
  CHECK(sizes_after([](byte_sweep s) { s->RangeMultiplier(4)->Range(8, 100); }, "-d u8 -b 16") ==
        sizes{16, 64, 100});
  CHECK(sizes_after([](byte_sweep s) { s.bytes(8, 16)->Arg(3).algorithms(native{})->DenseRange(6, 9, 2); }) ==
        sizes{3, 6, 8, 16});
  CHECK(sizes_after([](byte_sweep s) { s->Arg(3)->bytes({5}); }) == sizes{3, 5});
}

TEST_CASE("a bad argument to them is refused", "[benchmark_habits]") {
  CHECK_THROWS_WITH(sizes_after([](byte_sweep s) { s->Arg(-1); }), has("Arg()"));
  CHECK_THROWS_WITH(sizes_after([](byte_sweep s) { s->Range(9, 8); }), has("first <= last"));
  CHECK_THROWS_WITH(sizes_after([](byte_sweep s) { s->RangeMultiplier(1)->Range(1, 8); }), has("from 2 up"));
  CHECK_THROWS_WITH(sizes_after([](byte_sweep s) { s->DenseRange(1, 8, 0); }), has("a step above 0"));
  CHECK_THROWS_WITH(sizes_after([](byte_sweep s) { s->DenseRange(0, INT64_MAX); }), has("more than 100000"));
  CHECK_THROWS_WITH(sizes_after([](byte_sweep s) { s->Repetitions(0); }), has("Repetitions()"));
  CHECK_THROWS_WITH(sizes_after([](byte_sweep s) { s->MinTime(0); }), has("MinTime()"));
}

TEST_CASE("cases that are compared share their settings, and others keep their own", "[benchmark_habits]") {
  registry::registration_list entries;
  enter<all_reduce<>>(entries)->Arg(8)->Arg(16)->MinTime(0.5);
  enter<all_reduce<>>(entries).algorithms(ring{})->Arg(16)->Repetitions(3);
  const plan::run_plan p = plan_for("-d f32", 2, entries);
  const plan::benchmark_flags flags{.passed_on = {}, .out = {}, .repetitions = 5};
  CHECK(flags.repetitions_for(p.comparisons.at(0).calling.settings) == 5);
  CHECK(flags.repetitions_for(p.comparisons.at(1).calling.settings) == 3);
  CHECK(p.comparisons.at(1).calling.settings.min_seconds == 0.5);
}
