#pragma once

#include <mpi.h>

#include <climits>
#include <collbench/collective/all.hpp>
#include <collbench/core/transport.hpp>
#include <collbench/memory/host.hpp>
#include <collbench/transport/mpi/handles.hpp>
#include <collbench/transport/mpi/tuned.hpp>

// Calls an MPI function, in whose arguments `n` is `count`. A count beyond int takes MPI-4's large-count
// twin; before MPI-4, mpi::refuses keeps such counts away.
#define COLLBENCH_MPI_AS(integer, function, count, ...)  \
  {                                                      \
    const auto n = static_cast<integer>(count);          \
    detail::check_mpi(function(__VA_ARGS__), #function); \
  }
#if MPI_VERSION >= 4
#define COLLBENCH_MPI(function, count, ...)             \
  if ((count) <= INT_MAX)                               \
    COLLBENCH_MPI_AS(int, function, count, __VA_ARGS__) \
  else                                                  \
    COLLBENCH_MPI_AS(MPI_Count, function##_c, count, __VA_ARGS__)
#else
#define COLLBENCH_MPI(function, count, ...) COLLBENCH_MPI_AS(int, function, count, __VA_ARGS__)
#endif

namespace collbench {

/// Any MPI library, on host memory.
class mpi {
 public:
  static constexpr std::string_view name = "mpi";
  using memory = host_memory;
  using tuning = detail::open_mpi_tuning;

  explicit mpi(const group& ranks) : rank_(ranks.rank()), size_(ranks.size()) { duplicate(ranks); }

  mpi(const group& ranks, memory& /*space*/, const vendor_choice& choice)
      : rank_(ranks.rank()), size_(ranks.size()) {
    const tuning::forced while_duplicating(choice);
    duplicate(ranks);
  }

  mpi(const mpi&) = delete;
  mpi& operator=(const mpi&) = delete;
  ~mpi() { MPI_Comm_free(&comm_); }

  [[nodiscard]] MPI_Comm backend() const { return comm_; }

  /// MPI_Bcast has one buffer, and an in-place MPI_Reduce_scatter_block leaves its result at the start.
  /// Every algorithm on this transport gets the same layout, so none pays for a copy that MPI is spared.
  template <collective C>
  static bool answers_in_input(const shape& s, int rank) {
    if (C::name == broadcast<>::name) return rank == s.root;
    return C::name == reduce_scatter<>::name && s.in_place();
  }

  /// `largest` is the element count of the largest buffer on any rank.
  static std::string refuses(const shape& s, std::size_t largest, bool native) {
    if (s.op != reduction::none && is_16_bit_float(s.type) && native) {
      return detail::concat("MPI cannot reduce ", info(s.type).name);
    }
    // MPI libraries multiply counts by ranks in int, and exchange counts bytes.
    if (MPI_VERSION < 4 && largest * (native ? 1 : s.width()) > INT_MAX) {
      return detail::concat("the count is beyond int, and MPI ", MPI_VERSION, ".", MPI_SUBVERSION,
                            " has no large counts");
    }
    return {};
  }

#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 40000000 && MPICH_NUMVERSION < 40103000
  template <collective C>
  static std::string refuses_native(const shape& s) {
    const bool crashes = C::name == reduce<>::name && s.in_place() && s.root != 0;
    return crashes ? "MPICH before 4.1.3 crashes in place with a root other than 0" : "";
  }
#endif

  /// Why the vendor's algorithm would not be the one that runs on this communicator.
  template <collective C>
  [[nodiscard]] std::string probe(const vendor_choice& /*choice*/, const shape& /*s*/) const {
    return tuning::outranked(comm_);
  }

  void wait() {}

  /// Receives what a contender sent and nobody took, before it can match the next one's receives.
  void drop_leftovers() {
    for (;;) {
      MPI_Status stray{};
      int found = 0;
      int bytes = 0;
      detail::check_mpi(PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm_, &found, &stray), "MPI_Iprobe");
      if (found == 0) break;
      PMPI_Get_count(&stray, MPI_BYTE, &bytes);
      std::vector<std::byte> bin(static_cast<std::size_t>(std::max(bytes, 0)));
      detail::check_mpi(
          PMPI_Recv(bin.data(), bytes, MPI_BYTE, stray.MPI_SOURCE, stray.MPI_TAG, comm_, MPI_STATUS_IGNORE),
          "receiving a stray message");
    }
  }

  void exchange(std::span<const transfer> step) {
    if (requests_.size() < step.size()) requests_.resize(step.size());
    int posted = 0;
    // Receives first, so that messages find their buffers waiting.
    for (const transfer& t : step) {
      if (t.sends) continue;
      COLLBENCH_MPI(MPI_Irecv, t.bytes, t.data, n, MPI_BYTE, t.peer, 0, comm_, requests_.data() + posted)
      ++posted;
    }
    for (const transfer& t : step) {
      if (!t.sends) continue;
      COLLBENCH_MPI(MPI_Isend, t.bytes, t.data, n, MPI_BYTE, t.peer, 0, comm_, requests_.data() + posted)
      ++posted;
    }
    detail::check_mpi(MPI_Waitall(posted, requests_.data(), MPI_STATUSES_IGNORE), "MPI_Waitall");
  }

  template <element T, reduction_operator Op>
  void native(const call<all_reduce<T, Op>>& a) {
    COLLBENCH_MPI(MPI_Allreduce, a.count, source(a), a.out.data(), n, type(a), detail::to_mpi(a.op), comm_)
  }

  template <element T>
  void native(const call<all_gather<T>>& a) {
    COLLBENCH_MPI(MPI_Allgather, a.count, source(a), n, type(a), a.out.data(), n, type(a), comm_)
  }

  template <element T, reduction_operator Op>
  void native(const call<reduce_scatter<T, Op>>& a) {
    COLLBENCH_MPI(MPI_Reduce_scatter_block, a.count, source(a), a.out.data(), n, type(a),
                  detail::to_mpi(a.op), comm_)
  }

  template <element T>
  void native(const call<broadcast<T>>& a) {
    COLLBENCH_MPI(MPI_Bcast, a.count, a.out.data(), n, type(a), a.root, comm_)
  }

  template <element T, reduction_operator Op>
  void native(const call<reduce<T, Op>>& a) {
    COLLBENCH_MPI(MPI_Reduce, a.count, source_at_root(a), a.out.data(), n, type(a), detail::to_mpi(a.op),
                  a.root, comm_)
  }

  template <element T>
  void native(const call<all_to_all<T>>& a) {
    COLLBENCH_MPI(MPI_Alltoall, a.count, source(a), n, type(a), a.out.data(), n, type(a), comm_)
  }

  template <element T>
  void native(const call<gather<T>>& a) {
    COLLBENCH_MPI(MPI_Gather, a.count, source_at_root(a), n, type(a), a.out.data(), n, type(a), a.root, comm_)
  }

  template <element T>
  void native(const call<scatter<T>>& a) {
    void* target = a.in_place && rank_ == a.root ? MPI_IN_PLACE : a.out.data();
    COLLBENCH_MPI(MPI_Scatter, a.count, a.in.data(), n, type(a), target, n, type(a), a.root, comm_)
  }

  template <element T, reduction_operator Op>
  void native(const call<scan<T, Op>>& a) {
    COLLBENCH_MPI(MPI_Scan, a.count, source(a), a.out.data(), n, type(a), detail::to_mpi(a.op), comm_)
  }

  void native(const call<barrier>& /*a*/) { detail::check_mpi(MPI_Barrier(comm_), "MPI_Barrier"); }

  template <element T>
  void native(const call<send_recv<T>>& a) {
    COLLBENCH_MPI(MPI_Sendrecv, a.count, a.in.data(), n, type(a), (rank_ + 1) % size_, 0, a.out.data(), n,
                  type(a), (rank_ + size_ - 1) % size_, 0, comm_, MPI_STATUS_IGNORE)
  }

  template <element T>
  void native(const call<ping_pong<T>>& a) {
    if (rank_ == 0) {
      COLLBENCH_MPI(MPI_Send, a.count, a.in.data(), n, type(a), 1, 0, comm_)
    }
    if (rank_ < 2) {
      COLLBENCH_MPI(MPI_Recv, a.count, a.out.data(), n, type(a), 1 - rank_, 0, comm_, MPI_STATUS_IGNORE)
    }
    if (rank_ == 1) {
      COLLBENCH_MPI(MPI_Send, a.count, a.out.data(), n, type(a), 0, 0, comm_)
    }
  }

 private:
  void duplicate(const group& ranks) {
    detail::check_mpi(MPI_Comm_dup(MPI_Comm_f2c(ranks.fortran_handle()), &comm_), "MPI_Comm_dup");
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
    requests_.resize(2 * static_cast<std::size_t>(size_));
  }

  template <collective C>
  static MPI_Datatype type(const call<C>& a) {
    return detail::to_mpi(a.out.type());
  }

  template <collective C>
  static const void* source(const call<C>& a) {
    return a.in_place ? MPI_IN_PLACE : static_cast<const void*>(a.in.data());
  }

  template <collective C>
  [[nodiscard]] const void* source_at_root(const call<C>& a) const {
    return rank_ == a.root ? source(a) : a.in.data();
  }

  int rank_;
  int size_;
  MPI_Comm comm_ = MPI_COMM_NULL;
  std::vector<MPI_Request> requests_;
};

}  // namespace collbench

#undef COLLBENCH_MPI
#undef COLLBENCH_MPI_AS
