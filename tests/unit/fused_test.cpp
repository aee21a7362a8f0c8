// A fused collective's sizes and its reference, without ranks.
#include <collbench/detail/validate/fused_reference.hpp>

#include "../../examples/rms_norm.hpp"
#include "support/catch.hpp"
#include "support/fused_variants.hpp"

namespace {
namespace fused {

using namespace collbench;
using detail::registry::specify;
using detail::validate::fused_outputs;

/// Each value tells where it is from.
std::vector<double> labelled(std::size_t stream, int rank, std::size_t count) {
  return std::vector<double>(count,
                             100.0 * static_cast<double>(stream) + rank + 1);  // NOLINT(*-braced-init-list)
}

struct asks_for_too_much : all_reduce<float> {
  static void reference(shape s, int /*rank*/, const reference_call& a) {
    if (s.count == 1) static_cast<void>(a.input(s.ranks));
    if (s.count == 2) static_cast<void>(a.operand(0, 0));
    a.out[0] = 0;
  }
};

struct operands_without_reference : all_reduce<float> {
  [[maybe_unused]] static constexpr std::array operands{operand{"bias"}};
};

/// It would otherwise be checked as the all_reduce that it derives from.
struct misfit_reference : all_reduce<float> {
  [[maybe_unused]] static void reference(const reference_call& /*a*/) {}
};

static_assert(!collective<operands_without_reference> && !collective<misfit_reference>);

}  // namespace fused
}  // namespace

TEST_CASE("an operand is each rank's own or the same on all, and has its own length", "[fused]") {
  const auto outputs =
      fused::fused_outputs(fused::specify<support::residual_sum>(),
                           {.count = 12, .ranks = 3, .op = collbench::reduction::sum}, 2, fused::labelled);
  REQUIRE(outputs.size() == 3);
  CHECK(outputs[0] == std::vector<double>(12, 6 + 103));
  CHECK(outputs[1] == std::vector<double>(12, 6));
  CHECK(outputs[2] == std::vector<double>(2, 201));
}

TEST_CASE("the example's reference gives a row of equal values its weights", "[fused]") {
  const auto outputs =
      fused::fused_outputs(fused::specify<all_reduce_rms_norm>(),
                           {.count = 2048, .ranks = 2, .op = collbench::reduction::sum}, 1, fused::labelled);
  CHECK(outputs.at(0).at(2047) == Approx(201));
  CHECK(outputs.at(1).at(2047) == 3 + 101);
}

TEST_CASE("a reference function's mistakes are named", "[fused]") {
  const auto at = [](std::size_t count) {
    return fused::fused_outputs(fused::specify<fused::asks_for_too_much>(), {.count = count, .ranks = 2}, 0,
                                fused::labelled);
  };
  CHECK_THROWS_WITH(at(1), has("asks for rank 2 in a group of 2"));
  CHECK_THROWS_WITH(at(2), has("asks for operand 0 of 0"));
  CHECK_THROWS_WITH(at(3), has("gives no number for index 1 of the output"));
}

TEST_CASE("sizes and the check's counts are whole rows", "[fused]") {
  const auto spec = fused::specify<all_reduce_rms_norm>();
  CHECK(spec.count(4095, 4, 2) == 0);
  CHECK(spec.count(10'000, 4, 2) == 2048);
  CHECK(spec.in_whole_rows(7) == 7 * 1024);
  CHECK(spec.in_whole_rows(1025) == 2048);
  CHECK(fused::specify<collbench::all_reduce<float>>().in_whole_rows(262'147) == 262'147);
}
