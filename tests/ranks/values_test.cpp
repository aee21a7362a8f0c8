// What the check says about values: how far a fault reaches, special values, and whether bits are the same.
#include <collbench/check.hpp>
#include <collbench/transport/mpi.hpp>

#include "support/catch.hpp"

using namespace collbench;

namespace {

using float_sum = all_reduce<float>;

/// MPI's all-reduce, of inputs that went through a function first.
class altering {
 public:
  using change = float (*)(float value, int rank, std::size_t index);

  static constexpr std::string_view name = "altering";

  explicit altering(change f) : change_(f) {}

  static std::size_t scratch_count(shape s) { return s.count; }

  void operator()(comm<mpi>& c, call<float_sum> a) const {
    for (std::size_t i = 0; i < a.count; ++i) a.scratch.data()[i] = change_(a.in.data()[i], c.rank(), i);
    a.in = a.scratch;
    a.in_place = false;
    c.link().native(a);
  }

 private:
  change change_;
};

struct swaps_first_blocks {
  static constexpr std::string_view name = "swaps_first_blocks";

  void operator()(comm<mpi>& c, call<all_gather<float>> a) const {
    c.link().native(a);
    if (c.size() > 1) std::swap_ranges(a.out.data(), a.out.data() + a.count, a.out.data() + a.count);
  }
};

/// Each rank reduces all inputs, from its own on, or from one that changes with each call.
struct in_own_order {
  static constexpr std::string_view name = "in_own_order";

  bool by_call = false;
  int calls = 0;

  static std::size_t scratch_count(shape s) { return s.blocks(s.ranks); }

  template <reduction_operator Op>
  void operator()(comm<mpi>& c, call<all_reduce<float, Op>> a) {
    const auto count = static_cast<int>(a.count);
    MPI_Allgather(a.in.data(), count, MPI_FLOAT, a.scratch.data(), count, MPI_FLOAT, c.backend());
    const int first = by_call ? calls++ : c.rank();
    c.copy(a.out, a.scratch.chunk(first % c.size(), c.size()));
    for (int i = 1; i < c.size(); ++i)
      c.reduce(Op{}, a.out, a.scratch.chunk((first + i) % c.size(), c.size()));
  }
};

int ranks_in_world() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

check_report with_inputs_altered(altering::change f) {
  return check<mpi, float_sum>(altering(f), {.counts = {1009}});
}

}  // namespace

TEST_CASE("an all-reduce of whole numbers is wrong", "[values]") {
  CHECK_FALSE(with_inputs_altered([](float x, int, std::size_t) { return std::trunc(x); }));
}

TEST_CASE("a fault is told with its ranges, and with the rank that explains it", "[values]") {
  if (ranks_in_world() < 2) return;
  CHECK_THAT(with_inputs_altered([](float x, int rank, std::size_t i) {
               return rank == 1 && (i == 5 || i >= 1000) ? 0 : x;
             }).text,
             has("output index 5: expected") && has("; 10 of 1009 elements are wrong, at 5, 1000 to 1008; at "
                                                    "index 5, rank 1's contribution is missing"));
  CHECK_THAT(with_inputs_altered([](float x, int rank, std::size_t) { return rank == 1 ? 2 * x : x; }).text,
             has("rank 1's contribution is doubled"));
  CHECK_THAT((check<mpi, all_gather<float>>(swaps_first_blocks{}, {.counts = {4}}).text),
             has("8 of 8 elements are wrong, at 0 to 7; at index 0, rank 1's contribution is in the place of "
                 "rank 0's"));
}

TEST_CASE("losing NaN is wrong, and losing the sign of zero is a property", "[values]") {
  CHECK_THAT(with_inputs_altered([](float x, int, std::size_t) { return std::isnan(x) ? 0 : x; }).text,
             has("WRONG") && has("special values") && has("expected nan, got "));
  const check_report unsigned_zeros =
      with_inputs_altered([](float x, int, std::size_t) { return x == 0 ? 0 : x; });
  CHECK(unsigned_zeros);
  CHECK_THAT(unsigned_zeros.text, has("a sum of -0 can be +0") && !has("subnormals"));
}

TEST_CASE("bits that differ by rank, by run or by size are told apart", "[values]") {
  if (ranks_in_world() < 2) return;
  const check_options sizes{.counts = {127, 1009}};
  CHECK_THAT((check<mpi, all_reduce<float, op::max>>(in_own_order{}, sizes).text),
             has("ranks can get different bits") && !has("WRONG"));
  // Two numbers have the same sum in either order.
  if (ranks_in_world() < 3) return;
  CHECK_THAT((check<mpi, float_sum>(ring{}, sizes).text),
             has("on every rank: yes, on every run: yes, at every size: no"));
  CHECK_THAT((check<mpi, float_sum>(in_own_order{}, sizes).text),
             has("on every rank: no, on every run: yes, at every size: yes"));
  CHECK_THAT((check<mpi, float_sum>(in_own_order{.by_call = true}, sizes).text),
             has("on every rank: yes, on every run: no"));
}

TEST_CASE("the library's all-reduces leave the same bits on every rank and every run, under NaN too",
          "[values]") {
  if (ranks_in_world() < 2) return;
  detail::for_each_library_algorithm<mpi, all_reduce<>>([](auto algorithm) {
    const check_report report = check<mpi, all_reduce<>>(
        algorithm, {.operators = {reduction::sum, reduction::max}, .counts = {1009}});
    CHECK(report);
    CHECK_THAT(report.text,
               has("on every rank: yes, on every run: yes") && has("NaN can") && !has("different bits"));
  });
}
