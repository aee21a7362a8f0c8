// Flaws that an ordinary sweep would not meet, and that the check must.
#include <collbench/check.hpp>
#include <collbench/transport/mpi.hpp>

#include "support/catch.hpp"

using namespace collbench;

namespace {

using summed = all_reduce<float>;
using trigger = bool (*)(const comm<mpi>& c, const call<summed>& a);

/// Right, except that it does nothing where `fails` says so.
class sometimes_idle {
 public:
  static constexpr std::string_view name = "sometimes_idle";

  explicit sometimes_idle(trigger fails) : fails_(fails) {}

  void operator()(comm<mpi>& c, call<summed> a) const {
    if (!fails_(c, a)) c.link().native(a);
  }

 private:
  trigger fails_;
};

struct assumes_root_0 {
  static constexpr std::string_view name = "assumes_root_0";

  void operator()(comm<mpi>& c, call<broadcast<float>> a) const {
    a.root = 0;
    c.link().native(a);
  }
};

struct no_barrier {
  static constexpr std::string_view name = "no_barrier";

  void operator()(comm<mpi>& /*c*/, call<barrier> /*a*/) const {}
};

int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

std::string report_on(trigger fails) { return check<mpi, summed>(sometimes_idle(fails)).text; }

}  // namespace

TEST_CASE("the check reports the smallest case that fails") {
  CHECK_THAT(report_on([](auto&, auto& a) { return a.count > 8 && a.count % 2 == 1; }),
             has("WRONG") && has(": 1 rank, count 13: rank 0, output index 0"));
  CHECK_THAT(
      report_on([](auto&, auto& a) { return reinterpret_cast<std::uintptr_t>(a.out.data()) % 16 != 0; }),
      has("1 rank, count 1, unaligned buffers"));
  if (world_size() < 2) return;
  CHECK_THAT(report_on([](auto&, auto& a) { return a.in_place; }), has("2 ranks, count 1, in place"));
  CHECK_THAT(report_on([](auto& c, auto& a) { return std::cmp_less(a.count, c.size()); }),
             has("2 ranks, count 1:"));
  CHECK_THAT((check<mpi, broadcast<float>>(assumes_root_0{}).text), has("2 ranks, count 1, root 1"));
  CHECK_THAT((check<mpi, barrier>(no_barrier{}).text), has("left before the last rank had arrived"));
  if (world_size() < 3) return;
  CHECK_THAT(report_on([](auto& c, auto&) { return c.size() == 3; }), has("3 ranks, count 1:"));
}

TEST_CASE("a check in which nothing could run is no pass", "[quick]") {
  const check_report report = check<mpi, all_reduce<f16>>(native{});
  CHECK_FALSE(report);
  CHECK_THAT(report.text, has("MPI cannot reduce f16"));
}
