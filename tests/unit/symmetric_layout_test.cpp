// On an allocator's memory, every rank has its buffers at the same offsets.
#include <collbench/collective/all.hpp>
#include <collbench/detail/validate/arena_map.hpp>
#include <collbench/memory/host.hpp>

#include "support/catch.hpp"

namespace {
namespace symmetric_layout {

using namespace collbench;

/// Where the input, the output, the next call's buffers and the scratch begin, and where the arena ends.
std::array<std::size_t, 5> offsets_on(int rank, const detail::registry::collective_spec& collective,
                                      const shape& call, bool symmetric) {
  detail::validate::pattern_tables tables;
  const detail::validate::arena_map map(collective,
                                        {.call = call, .rank = rank, .calls = 3, .symmetric = symmetric},
                                        {{.scratch_count = 5}}, host_memory::traits, tables);
  const std::size_t width = call.in_place() ? call.width() : 0;
  return {map.in.begin - map.counts.in_at * width, map.out.begin - map.counts.out_at * width, map.stride,
          map.scratch_at, map.bytes};
}

}  // namespace symmetric_layout
}  // namespace

TEST_CASE("a symmetric layout is the same on ranks whose buffers differ in size", "[buffers_from]") {
  using namespace collbench;
  using detail::registry::specify;
  using symmetric_layout::offsets_on;
  const auto count = GENERATE(as<std::size_t>{}, 0, 7, 400, 5000);
  const auto place = GENERATE(placement::out, placement::in);
  const shape call{.count = count, .ranks = 3, .root = 1, .place = place};
  for (const auto& collective : {specify<gather<float>>(), specify<scatter<float>>(),
                                 specify<broadcast<float>>(), specify<all_gather<float>>()}) {
    CAPTURE(collective.name, count, call.in_place());
    for (const int rank : {1, 2})
      CHECK(offsets_on(rank, collective, call, true) == offsets_on(0, collective, call, true));
  }
  // Otherwise no rank pays for another's room.
  if (count == 5000)
    CHECK(offsets_on(0, specify<gather<float>>(), call, false) <
          offsets_on(1, specify<gather<float>>(), call, false));
}
