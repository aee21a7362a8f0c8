// Existing functions with MPI's signatures. MPI's own collectives stand for them.
#include <collbench/check.hpp>
#include <collbench/transport/mpi.hpp>
#include <memory>

#include "support/catch.hpp"

using namespace collbench;

namespace {

template <collective C, class F>
check_report check_like_mpi(F function) {
  return check<mpi, C>(existing("f", function).also_in_place(), {.types = {datatype::i16}, .counts = {0, 5}});
}

template <class Count>
int all_reduce_counting_in(const void* in, void* out, Count count, MPI_Datatype type, MPI_Op op,
                           MPI_Comm ranks) {
  return MPI_Allreduce(in, out, static_cast<int>(count), type, op, ranks);
}

int scatter_wide_counts(const void* in, void* out, const std::size_t* counts, MPI_Datatype type, MPI_Op op,
                        MPI_Comm ranks) {
  int size = 0;
  MPI_Comm_size(ranks, &size);
  const std::vector<int> narrow(counts, counts + size);
  return MPI_Reduce_scatter(in, out, narrow.data(), type, op, ranks);
}

struct own_communicator {
  MPI_Comm ranks;
};

}  // namespace

TEST_CASE("MPI's signatures are accepted, in both placements and for every root", "[function]") {
  CHECK(check_like_mpi<all_reduce<>>(MPI_Allreduce));
  CHECK(check_like_mpi<all_gather<>>(MPI_Allgather));
  CHECK(check_like_mpi<all_gather_v<>>(MPI_Allgatherv));
  CHECK(check_like_mpi<all_to_all<>>(MPI_Alltoall));
  CHECK(check_like_mpi<all_to_all_v<>>(MPI_Alltoallv));
  CHECK(check_like_mpi<barrier>(MPI_Barrier));
  CHECK(check_like_mpi<broadcast<>>(MPI_Bcast));
  CHECK(check_like_mpi<gather<>>(MPI_Gather));
  CHECK(check_like_mpi<neighbour_exchange<>>(MPI_Neighbor_alltoallv));
  CHECK(check_like_mpi<reduce_scatter<>>(MPI_Reduce_scatter_block));
  CHECK(check_like_mpi<reduce_scatter<>>(scatter_wide_counts));
  CHECK(check_like_mpi<reduce_scatter_v<>>(MPI_Reduce_scatter));
  CHECK(check_like_mpi<scan<>>(MPI_Scan));
  CHECK(check_like_mpi<scatter<>>(MPI_Scatter));
  // Some versions of MPICH crash in place with another root.
  CHECK(check<mpi, reduce<>>(existing("f", MPI_Reduce).also_in_place().only_if([](const shape& s) {
    return s.root == 0 || !s.in_place();
  }),
                             {.counts = {5}}));
}

TEST_CASE("what a function's parameters cannot express is skipped", "[function]") {
  const check_report report = check<mpi, all_reduce<>>(existing("f", all_reduce_counting_in<std::uint8_t>),
                                                       {.types = {datatype::f32, datatype::bf16},
                                                        .operators = {reduction::max, reduction::avg},
                                                        .counts = {255, 256}});
  CHECK(report);
  CHECK_THAT(report.text, has("right    all_reduce f32 max") &&
                              has("beyond the function's count parameter") &&
                              has("skipped  all_reduce f32 avg, mpi f: MPI has no avg") &&
                              has("skipped  all_reduce bf16 max, mpi f: MPI cannot reduce bf16"));
  CHECK(to_mpi(datatype::f64) == MPI_DOUBLE);
  CHECK_THROWS_WITH(to_mpi(reduction::avg), has("no operator avg"));
}

TEST_CASE("an error fails its case alone, and only_if keeps such cases away", "[function]") {
  const existing picky(
      "f", [](const void* in, void* out, std::size_t count, MPI_Datatype type, MPI_Op op, MPI_Comm ranks) {
        return count == 0 ? 42 : all_reduce_counting_in(in, out, count, type, op, ranks);
      });
  const check_report failed = check<mpi, all_reduce<>>(picky, {.counts = {0, 5}});
  CHECK_FALSE(failed);
  CHECK_THAT(failed.text, has("1 rank, count 0: rank 0, the function returned error 42") && has("only_if") &&
                              !has("and 0 right"));
  const check_report limited = check<mpi, all_reduce<>>(
      picky.only_if(condition::power_of_two_ranks, condition::nonzero_count), {.counts = {0, 5}});
  CHECK(limited);
  CHECK_THAT(limited.text, has("the function needs a count above 0"));
}

TEST_CASE("a function gets a communicator of its library's own, made on the case's graph", "[function]") {
  const auto exchange = [](const void* in, const int* in_counts, const int* in_at, MPI_Datatype type,
                           void* out, const int* out_counts, const int* out_at, MPI_Datatype /*same*/,
                           own_communicator* own) {
    return MPI_Neighbor_alltoallv(in, in_counts, in_at, type, out, out_counts, out_at, type, own->ranks);
  };
  const auto make = [](MPI_Comm ranks) {
    return std::make_unique<own_communicator>(own_communicator{ranks});
  };
  CHECK(check<mpi, neighbour_exchange<>>(existing("f", exchange).on(make), {.counts = {5}}));
}
