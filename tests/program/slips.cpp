// A user's program with the slips that make an algorithm look faster than it is, for the tests to run.
#include <unistd.h>

#include <collbench/main.hpp>
#include <collbench/transport/mpi.hpp>
#include <functional>

#include "../../examples/quantised.hpp"
#include "support/fused_variants.hpp"
#include "support/window_buffers.hpp"

using namespace collbench;

namespace {

template <collective C>
class written_as {
 public:
  using body = std::function<void(comm<mpi>& c, const call<C>& a, std::size_t earlier_calls)>;

  written_as(std::string_view called, body does) : name(called), does_(std::move(does)) {}

  static std::size_t scratch_count(shape s) { return s.count; }
  void operator()(comm<mpi>& c, const call<C>& a) { does_(c, a, calls_++); }

  std::string_view name;

 private:
  body does_;
  std::size_t calls_ = 0;
};

using passed_on = send_recv<float>;
using summed = all_reduce<float>;

int bytes_of(view<const float> part) { return static_cast<int>(part.bytes()); }

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): the missing waits are the slips
void forgets_receive(comm<mpi>& c, const call<passed_on>& a, std::size_t /*earlier_calls*/) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(a.out.data(), bytes_of(a.in), MPI_BYTE, c.around(-1), 0, c.backend(), &request);
  MPI_Send(a.in.data(), bytes_of(a.in), MPI_BYTE, c.around(1), 0, c.backend());
  MPI_Request_free(&request);
}

void forgets_sends(comm<mpi>& c, const call<broadcast<float>>& a, std::size_t /*earlier_calls*/) {
  if (c.rank() != a.root) c.exchange(from(a.root, a.out));
  for (int distance = 1; c.rank() == a.root && distance < c.size(); ++distance) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(a.in.data(), bytes_of(a.in), MPI_BYTE, c.around(distance), 0, c.backend(), &request);
    MPI_Request_free(&request);
  }
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

/// Waits for its receive, except when the count has just changed.
written_as<passed_on> forgets_after_change() {
  return {"forgets_after_change",
          [last = std::size_t{0}](comm<mpi>& c, const call<passed_on>& a, std::size_t earlier) mutable {
            if (std::exchange(last, a.count) != a.count && earlier != 0) {
              forgets_receive(c, a, earlier);
            } else {
              c.exchange(to(c.around(1), a.in), from(c.around(-1), a.out));
            }
          }};
}

/// Pays so many microseconds on one call in each `period`.
written_as<summed> pays(std::string_view name, int microseconds, std::size_t period, std::size_t phase) {
  return {name, [=](comm<mpi>& c, const call<summed>& a, std::size_t earlier_calls) {
            c.link().native(a);
            if (earlier_calls % period == phase)
              detail::wait_until(detail::clock::now() + std::chrono::microseconds(microseconds), false);
          }};
}

/// Takes a call for done if the ends of its input and output are as the last one left them.
written_as<summed> skips_repeats() {
  return {
      "skips_repeats",
      [last = std::array<float, 4>{}](comm<mpi>& c, const call<summed>& a, std::size_t /*calls*/) mutable {
        const auto ends = [&a] {
          return std::array{*a.in.data(), a.in.data()[a.count - 1], *a.out.data(), a.out.data()[a.count - 1]};
        };
        if (a.count != 0 && ends() == last) return;
        c.link().native(a);
        if (a.count != 0) last = ends();
      }};
}

void spoils_100th(comm<mpi>& c, const call<summed>& a, std::size_t earlier_calls) {
  c.link().native(a);
  if (earlier_calls % 100 == 99) *a.out.data() = -*a.out.data();
}

template <collective C>
void into_output(comm<mpi>& c, const call<C>& a, std::size_t /*earlier_calls*/) {
  call<C> aside = a;
  aside.out = a.scratch;
  c.link().native(aside);
  c.reduce(typename C::operator_type{}, a.out, a.scratch);
}

/// It clears its scratch after use, and so counts on finding it clear.
void into_scratch(comm<mpi>& c, const call<summed>& a, std::size_t /*earlier_calls*/) {
  c.link().native(a);
  c.reduce(op::sum{}, a.scratch, a.out);
  c.copy(a.out, a.scratch);
  std::fill_n(a.scratch.data(), a.count, 0.0F);
}

void broadcasts(comm<mpi>& c, const call<barrier>& /*a*/, std::size_t /*earlier_calls*/) {
  char nothing = 0;
  MPI_Bcast(&nothing, 1, MPI_CHAR, 0, c.backend());
}

void every_other(comm<mpi>& c, const call<barrier>& a, std::size_t earlier_calls) {
  if (earlier_calls % 2 == 0) c.link().native(a);
}

/// Rank 1 takes a millisecond to answer.
void slow_echo(comm<mpi>& c, const call<ping_pong<float>>& a, std::size_t /*earlier_calls*/) {
  if (c.rank() == 0) c.exchange(to(1, a.in));
  if (c.rank() < 2) c.exchange(from(1 - c.rank(), a.out));
  if (c.rank() != 1) return;
  detail::sleep_for(std::chrono::milliseconds(1));
  c.exchange(to(0, a.out));
}

/// Rank 1 counts the most, and alone has a phase.
void counts(comm<mpi>& c, const call<summed>& a, std::size_t earlier_calls) {
  for (int twice = 0; twice < 2; ++twice) c.count("rank", c.rank());
  c.count("first_call", earlier_calls == 0);
  if (c.rank() == 1) {
    const auto timed = c.phase("pause");
    detail::wait_until(detail::clock::now() + std::chrono::microseconds(50), false);
  }
  ring{}(c, a);
}

/// A scale as an f16 holds it: eleven bits, and at most 65504.
class f16_scale {
 public:
  explicit f16_scale(float exact = 1)
      : kept_(std::min(std::bit_cast<float>(std::bit_cast<std::uint32_t>(exact) & ~0x1FFFU), 65504.0F)) {}
  operator float() const { return kept_; }

 private:
  float kept_;
};

/// Rounds its input to int8 steps, with a scale that can be no larger than the largest f16.
struct half_scale {
  static constexpr std::string_view name = "half_scale";

  static double tolerance(shape /*s*/) { return 0.02; }
  static bool supports(shape s) { return !s.in_place(); }
  static std::size_t scratch_count(shape s) { return s.blocks(s.ranks); }

  void operator()(comm<mpi>& c, call<reduce_scatter<float>> a) const {
    const std::span in(a.in.data(), a.in.size());
    float peak = 1e-30F;
    for (const float value : in) peak = std::max(peak, std::abs(value));
    const float scale = std::min(127 / peak, 65504.0F);
    std::transform(in.begin(), in.end(), a.scratch.data(),
                   [scale](float value) { return std::round(value * scale) / scale; });
    a.in = a.scratch;
    c.link().native(a);
  }
};

using largest = all_reduce<float, op::max>;

/// A scan before which each rank does `mishap`, whose result is an error unless it is 0.
auto scan_after(const char* name, int (*mishap)(int rank, int count)) {
  return existing(
      name, [mishap](const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm ranks) {
        int rank = 0;
        MPI_Comm_rank(ranks, &rank);
        const int code = mishap(rank, count);
        return code != 0 ? code : MPI_Scan(in, out, count, type, op, ranks);
      });
}

int abort_if(bool does) {
  if (does) std::abort();
  return 0;
}

/// Right for as long as the count does not grow.
written_as<all_to_all<float>> keeps_first_count() {
  return {"keeps_first_count",
          [first = SIZE_MAX](comm<mpi>& c, call<all_to_all<float>> a, std::size_t) mutable {
            a.count = first = std::min(first, a.count);
            c.link().native(a);
          }};
}

bool heap_is_damaged = false;

/// As an overflow does, it shows in a later contender or when the process ends.
int damage_heap(int /*rank*/, int /*count*/) {
  return std::exchange(heap_is_damaged, true) ? 0 : std::atexit([] { std::abort(); });
}

}  // namespace

COLLBENCH(mpi, passed_on)
    .algorithms(written_as<passed_on>("forgets_receive", forgets_receive), forgets_after_change());
COLLBENCH(mpi, broadcast<float>).algorithms(written_as<broadcast<float>>("forgets_sends", forgets_sends));
COLLBENCH(mpi, ping_pong<float>).algorithms(written_as<ping_pong<float>>("slow_echo", slow_echo));
COLLBENCH(mpi, barrier)
    .algorithms(written_as<barrier>("broadcasts", broadcasts),
                written_as<barrier>("every_other", every_other));
COLLBENCH(mpi, summed)
    .algorithms(pays("always_20", 20, 1, 0), pays("even_200", 200, 2, 0), pays("odd_200", 200, 2, 1),
                pays("tenth_2000", 2000, 10, 9), skips_repeats(), written_as<summed>("counts", counts),
                written_as<summed>("spoils_100th", spoils_100th),
                written_as<summed>("into_output", into_output<summed>),
                written_as<summed>("into_scratch", into_scratch), quantised<std::int8_t>{},
                quantised<std::int8_t, f16_scale>{"int8_f16_scale"})
    .algorithms(support::reaches_over{}, support::enters_early, support::leaves_early,
                support::ring_on<support::other_window>{}, support::ring_on<support::exclusive_window>{});
COLLBENCH(mpi, largest).algorithms(written_as<largest>("into_output", into_output<largest>));
COLLBENCH(mpi, all_reduce<std::uint64_t, op::max>)
    .algorithm("as_signed", [](const std::uint64_t* in, std::uint64_t* out, int count, MPI_Comm ranks) {
      return MPI_Allreduce(in, out, count, MPI_INT64_T, MPI_MAX, ranks);
    });
COLLBENCH(mpi, support::residual_sum).algorithms(support::fused_variants());
COLLBENCH(mpi, all_to_all<float>).algorithms(keeps_first_count());
COLLBENCH(mpi, reduce_scatter<float>).algorithms(half_scale{});
COLLBENCH(mpi, scan<int>)
    .algorithms(
        scan_after("fails_at_5", [](int, int count) { return count == 5 ? 42 : 0; }),
        scan_after("rank_0_fails_at_5", [](int rank, int count) { return rank == 0 && count == 5 ? 42 : 0; }),
        scan_after("aborts_at_5", [](int rank, int count) { return abort_if(rank == 1 && count == 5); }),
        scan_after("hangs_at_5", [](int rank, int count) { return rank == 1 && count == 5 ? pause() : 0; }),
        scan_after("damages", damage_heap),
        scan_after("suffers", [](int, int) { return abort_if(heap_is_damaged); }));
COLLBENCH_MAIN();
