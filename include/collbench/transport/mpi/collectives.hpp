// Each collective as a call of MPI, written once for its blocking, nonblocking and persistent forms.
#pragma once

#include <mpi.h>
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION == 4
#include <mpi-ext.h>
#endif

#include <climits>
#include <collbench/collective/all.hpp>
#include <collbench/core/transport.hpp>
#include <collbench/transport/mpi/handles.hpp>

// Open MPI 5 has MPI-4's persistent collectives without being MPI-4, and Open MPI 4 has them as an extension.
#if MPI_VERSION >= 4 || (defined(OPEN_MPI) && OMPI_MAJOR_VERSION >= 5)
#define COLLBENCH_MPI_INIT(name) MPI_##name##_init
#elif defined(OMPI_HAVE_MPI_EXT_PCOLLREQ)
#define COLLBENCH_MPI_INIT(name) MPIX_##name##_init
#endif

// Calls an MPI function, in whose arguments `n` is `count`. A count beyond int takes MPI-4's large-count
// twin; before MPI-4, mpi::refuses keeps such counts away.
#define COLLBENCH_MPI_AS(integer, function, count, ...)          \
  {                                                              \
    [[maybe_unused]] const auto n = static_cast<integer>(count); \
    check_mpi(function(__VA_ARGS__), #function);                 \
  }
#define COLLBENCH_MPI_INT(function, count, ...) COLLBENCH_MPI_AS(int, function, count, __VA_ARGS__)
#if MPI_VERSION >= 4
#define COLLBENCH_MPI_WIDE(function, count, ...)        \
  if ((count) <= INT_MAX)                               \
    COLLBENCH_MPI_AS(int, function, count, __VA_ARGS__) \
  else                                                  \
    COLLBENCH_MPI_AS(MPI_Count, function##_c, count, __VA_ARGS__)
#define COLLBENCH_MPI(function, count, ...) COLLBENCH_MPI_WIDE(function, count, __VA_ARGS__)
#else
#define COLLBENCH_MPI COLLBENCH_MPI_INT
#endif

#ifdef COLLBENCH_MPI_INIT
#define COLLBENCH_MPI_PERSISTENT(how, name, count, ...) \
  how(COLLBENCH_MPI_INIT(name), count, __VA_ARGS__, MPI_INFO_NULL, request)
#else
#define COLLBENCH_MPI_PERSISTENT(...)
#endif
#define COLLBENCH_MPI_FORMS(how, name, nonblocking_name, count, ...) \
  if constexpr (Form == mpi_form::blocking) {                        \
    how(MPI_##name, count, __VA_ARGS__)                              \
  } else if constexpr (Form == mpi_form::nonblocking) {              \
    how(MPI_##nonblocking_name, count, __VA_ARGS__, request)         \
  } else {                                                           \
    COLLBENCH_MPI_PERSISTENT(how, name, count, __VA_ARGS__)          \
  }
#define COLLBENCH_MPI_COLLECTIVE(...) COLLBENCH_MPI_FORMS(COLLBENCH_MPI, __VA_ARGS__)

namespace collbench::detail {

#ifdef COLLBENCH_MPI_INIT
inline constexpr bool mpi_has_persistent = true;
#else
inline constexpr bool mpi_has_persistent = false;
#endif

enum class mpi_form : std::uint8_t { blocking, nonblocking, persistent };

template <mpi_form Form>
struct mpi_calls {
  MPI_Comm comm;
  int rank;
  int size;
  MPI_Request* request = nullptr;  ///< Receives the handle of a form that has one.
  MPI_Comm graph = MPI_COMM_NULL;

  void operator()(const transfer& t) const
    requires(Form == mpi_form::nonblocking)
  {
    if (t.sends) {
      COLLBENCH_MPI(MPI_Isend, t.bytes, t.data, n, MPI_BYTE, t.peer, 0, comm, request)
    } else {
      COLLBENCH_MPI(MPI_Irecv, t.bytes, t.data, n, MPI_BYTE, t.peer, 0, comm, request)
    }
  }

  template <element T, reduction_operator Op>
  void operator()(const call<all_reduce<T, Op>>& a) const {
    COLLBENCH_MPI_COLLECTIVE(Allreduce, Iallreduce, a.count, source(a), a.out.data(), n, type(a),
                             to_mpi(a.op), comm)
  }

  template <element T>
  void operator()(const call<all_gather<T>>& a) const {
    COLLBENCH_MPI_COLLECTIVE(Allgather, Iallgather, a.count, source(a), n, type(a), a.out.data(), n, type(a),
                             comm)
  }

  template <element T, reduction_operator Op>
  void operator()(const call<reduce_scatter<T, Op>>& a) const {
    COLLBENCH_MPI_COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, a.count, source(a), a.out.data(), n,
                             type(a), to_mpi(a.op), comm)
  }

  template <element T>
  void operator()(const call<broadcast<T>>& a) const {
    COLLBENCH_MPI_COLLECTIVE(Bcast, Ibcast, a.count, a.out.data(), n, type(a), a.root, comm)
  }

  template <element T, reduction_operator Op>
  void operator()(const call<reduce<T, Op>>& a) const {
    COLLBENCH_MPI_COLLECTIVE(Reduce, Ireduce, a.count, source_at_root(a), a.out.data(), n, type(a),
                             to_mpi(a.op), a.root, comm)
  }

  template <element T>
  void operator()(const call<all_to_all<T>>& a) const {
    COLLBENCH_MPI_COLLECTIVE(Alltoall, Ialltoall, a.count, source(a), n, type(a), a.out.data(), n, type(a),
                             comm)
  }

  template <element T>
  void operator()(const call<all_to_all_v<T>>& a) const {
    const auto& [in, out] = *a.blocks;
    COLLBENCH_MPI_FORMS(COLLBENCH_MPI_INT, Alltoallv, Ialltoallv, 0, a.in.data(), in.counts.data(),
                        in.offsets.data(), type(a), a.out.data(), out.counts.data(), out.offsets.data(),
                        type(a), comm)
  }

  template <element T>
  void operator()(const call<all_gather_v<T>>& a) const {
    const partition& out = a.blocks->out;
    COLLBENCH_MPI_FORMS(COLLBENCH_MPI_INT, Allgatherv, Iallgatherv, a.in.size(), source(a), n, type(a),
                        a.out.data(), out.counts.data(), out.offsets.data(), type(a), comm)
  }

  template <element T, reduction_operator Op>
  void operator()(const call<reduce_scatter_v<T, Op>>& a) const {
    COLLBENCH_MPI_FORMS(COLLBENCH_MPI_INT, Reduce_scatter, Ireduce_scatter, 0, source(a), a.out.data(),
                        a.blocks->in.counts.data(), type(a), to_mpi(a.op), comm)
  }

// SimGrid's MPI has no graphs.
#ifndef SMPI_HELPERS_H
  template <element T>
  void operator()(const call<neighbour_exchange<T>>& a) const {
    const auto& [in, out] = *a.blocks;
    COLLBENCH_MPI_FORMS(COLLBENCH_MPI_INT, Neighbor_alltoallv, Ineighbor_alltoallv, 0, a.in.data(),
                        in.counts.data(), in.offsets.data(), type(a), a.out.data(), out.counts.data(),
                        out.offsets.data(), type(a), graph)
  }
#endif

  template <element T>
  void operator()(const call<gather<T>>& a) const {
    COLLBENCH_MPI_COLLECTIVE(Gather, Igather, a.count, source_at_root(a), n, type(a), a.out.data(), n,
                             type(a), a.root, comm)
  }

  template <element T>
  void operator()(const call<scatter<T>>& a) const {
    void* target = a.in_place && rank == a.root ? MPI_IN_PLACE : a.out.data();
    COLLBENCH_MPI_COLLECTIVE(Scatter, Iscatter, a.count, a.in.data(), n, type(a), target, n, type(a), a.root,
                             comm)
  }

  template <element T, reduction_operator Op>
  void operator()(const call<scan<T, Op>>& a) const {
    COLLBENCH_MPI_COLLECTIVE(Scan, Iscan, a.count, source(a), a.out.data(), n, type(a), to_mpi(a.op), comm)
  }

  void operator()(const call<barrier>& /*a*/) const {
    COLLBENCH_MPI_FORMS(COLLBENCH_MPI_INT, Barrier, Ibarrier, 0, comm)
  }

  template <element T>
    requires(Form == mpi_form::blocking)
  void operator()(const call<send_recv<T>>& a) const {
    COLLBENCH_MPI(MPI_Sendrecv, a.count, a.in.data(), n, type(a), (rank + 1) % size, 0, a.out.data(), n,
                  type(a), (rank + size - 1) % size, 0, comm, MPI_STATUS_IGNORE)
  }

  template <element T>
    requires(Form == mpi_form::blocking)
  void operator()(const call<ping_pong<T>>& a) const {
    if (rank == 0) {
      COLLBENCH_MPI(MPI_Send, a.count, a.in.data(), n, type(a), 1, 0, comm)
    }
    if (rank < 2) {
      COLLBENCH_MPI(MPI_Recv, a.count, a.out.data(), n, type(a), 1 - rank, 0, comm, MPI_STATUS_IGNORE)
    }
    if (rank == 1) {
      COLLBENCH_MPI(MPI_Send, a.count, a.out.data(), n, type(a), 0, 0, comm)
    }
  }

 private:
  template <collective C>
  static MPI_Datatype type(const call<C>& a) {
    return to_mpi(a.out.type());
  }

  template <collective C>
  static const void* source(const call<C>& a) {
    return a.in_place ? MPI_IN_PLACE : static_cast<const void*>(a.in.data());
  }

  template <collective C>
  [[nodiscard]] const void* source_at_root(const call<C>& a) const {
    return rank == a.root ? source(a) : a.in.data();
  }
};

}  // namespace collbench::detail

#undef COLLBENCH_MPI_COLLECTIVE
#undef COLLBENCH_MPI_FORMS
#undef COLLBENCH_MPI_PERSISTENT
#undef COLLBENCH_MPI
#undef COLLBENCH_MPI_WIDE
#undef COLLBENCH_MPI_INT
#undef COLLBENCH_MPI_AS
#undef COLLBENCH_MPI_INIT
