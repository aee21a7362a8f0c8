// The transport over MPI.
#pragma once

#include <collbench/detail/util/language.hpp>
#ifdef COLLBENCH_HAS_CXX20

#include <mpi.h>

#include <collbench/core/cuda_aware_mpi.hpp>
#include <collbench/core/transport.hpp>
#include <collbench/memory/host.hpp>
#include <collbench/transport/mpi/collectives.hpp>
#include <collbench/transport/mpi/graph.hpp>
#include <collbench/transport/mpi/signatures.hpp>
#include <memory>

// SimGrid's MPI has no tool interface.
#ifndef SMPI_HELPERS_H
#include <collbench/transport/mpi/tuned.hpp>
#endif

namespace collbench {

/// Any MPI library.
template <detail::memory_policy Memory>
class mpi_on {
  using form = detail::mpi_form;
  static constexpr bool on_gpu = Memory::traits.on_gpu();
  static constexpr std::string_view family = "mpi";

  struct free_request {
    void operator()(MPI_Request* request) const {
      MPI_Request_free(request);
      delete request;
    }
  };

 public:
  static constexpr std::string_view name = detail::name_on<family, Memory>::value;
  using memory = Memory;
  using signatures = detail::mpi_signatures;

  explicit mpi_on(const group& ranks) : rank_(ranks.rank()), size_(ranks.size()) { duplicate(ranks); }

#ifndef SMPI_HELPERS_H
  using tuning = detail::open_mpi_tuning;

  mpi_on(const group& ranks, memory& /*space*/, const vendor_choice& choice)
      : rank_(ranks.rank()), size_(ranks.size()) {
    const tuning::forced while_duplicating(choice);
    duplicate(ranks);
  }

  /// Another component may keep the vendor's algorithm from running on this communicator.
  /// A case's graph is made here, so that it is there before any algorithm is prepared.
  template <collective C>
  [[nodiscard]] std::string declines(C /*collective*/, const case_request& r) {
    if constexpr (C::division == block_for::neighbour)
      graph_.connect(comm_, partitions(r.call, rank_, C::division));
    return r.forced ? tuning::outranked(comm_, r.forced->collective) : "";
  }
#endif

  mpi_on(const mpi_on&) = delete;
  mpi_on& operator=(const mpi_on&) = delete;

  /// MPICH 5 ends the job if a communicator is freed with a message in it.
  ~mpi_on() {
    receive_strays();
    MPI_Comm_free(&comm_);
  }

  static void require_usable(const settings& /*options*/) {
    if constexpr (on_gpu) detail::require_mpi_to_take(Memory::traits.gpu_api);
  }

  [[nodiscard]] MPI_Comm backend() const { return comm_; }

  /// In a case of neighbour_exchange: the same ranks, with the case's graph as their topology.
  [[nodiscard]] MPI_Comm graph() const { return graph_.handle(); }

  auto stream()
    requires on_gpu
  {
    return queue_.stream();
  }

  /// MPI_Bcast has one buffer, and an in-place MPI_Reduce_scatter_block leaves its result at the start.
  /// Every algorithm on this transport gets the same layout, so none pays for a copy that MPI is spared.
  template <collective C>
  static bool answers_in_input(C /*collective*/, const shape& s, int rank) {
    if (detail::is_a<C, broadcast>) return rank == s.root;
    return (detail::is_a<C, reduce_scatter> || detail::is_a<C, reduce_scatter_v>) && s.in_place();
  }

  template <collective C>
  static std::string refuses(C /*collective*/, const case_request& r) {
    return refusal(r, detail::is_a<C, reduce>);
  }

  void wait() {
    queue_.finish();
    if (pending_ != nullptr)
      detail::check_mpi(MPI_Wait(std::exchange(pending_, nullptr), MPI_STATUS_IGNORE), "MPI_Wait");
  }

  void poll() {
    int done = 0;
    if (pending_ != nullptr) detail::check_mpi(MPI_Test(pending_, &done, MPI_STATUS_IGNORE), "MPI_Test");
  }

  /// Receives what a contender sent and nobody took, before it can match the next one's receives.
  void drop_leftovers() { detail::check_mpi(receive_strays(), "receiving stray messages"); }

  void exchange(std::span<const transfer> step) {
    queue_.finish();
    if (requests_.size() < step.size()) requests_.resize(step.size());
    MPI_Request* next = requests_.data();
    // Receives first, so that messages find their buffers waiting.
    for (const transfer& t : step) {
      if (!t.sends) calls<form::nonblocking>(next++)(t);
    }
    for (const transfer& t : step) {
      if (t.sends) calls<form::nonblocking>(next++)(t);
    }
    detail::check_mpi(MPI_Waitall(static_cast<int>(step.size()), requests_.data(), MPI_STATUSES_IGNORE),
                      "MPI_Waitall");
  }

  template <collective C>
    requires std::invocable<detail::mpi_calls<form::blocking>, call<C>>
  void native(const call<C>& a) {
    queue_.finish();
    calls<form::blocking>(nullptr)(a);
  }

  template <collective C>
    requires std::invocable<detail::mpi_calls<form::nonblocking>, call<C>>
  void start(const call<C>& a) {
    calls<form::nonblocking>(pending_ = &started_)(a);
  }

  template <collective C>
    requires(detail::mpi_has_persistent && std::invocable<detail::mpi_calls<form::persistent>, call<C>>)
  std::unique_ptr<MPI_Request, free_request> set_up(const call<C>& a) {
    MPI_Request request = MPI_REQUEST_NULL;
    calls<form::persistent> (&request)(a);
    return {new MPI_Request(request), {}};
  }

  void restart(MPI_Request& request) { detail::check_mpi(MPI_Start(pending_ = &request), "MPI_Start"); }

 private:
  static std::string refusal(const case_request& r, [[maybe_unused]] bool is_reduce) {
    const shape& s = r.call;
    if (std::string lack = detail::mpi_lacks(s); r.native() && !lack.empty()) return lack;
    // MPI libraries multiply counts by ranks in int, and exchange counts bytes.
    if (MPI_VERSION < 4 && r.largest * (r.native() ? 1 : s.width()) > INT_MAX) {
      return detail::concat("the count is beyond int, and MPI ", MPI_VERSION, ".", MPI_SUBVERSION,
                            " has no large counts");
    }
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 40000000 && MPICH_NUMVERSION < 40103000
    if (r.native() && is_reduce && s.in_place() && s.root != 0)
      return "MPICH before 4.1.3 crashes in place with a root other than 0";
#endif
#ifdef OPEN_MPI
    if (on_gpu && r.native() && r.form != call_form::native && s.op != reduction::none)
      return detail::concat("Open MPI's nonblocking reductions do not take ", Memory::traits.gpu_api,
                            " memory");
#endif
#ifndef SMPI_HELPERS_H
    if (r.forced) return tuning::refusal(*r.forced, s);
#endif
    return {};
  }

  void duplicate(const group& ranks) {
    detail::check_mpi(MPI_Comm_dup(MPI_Comm_f2c(ranks.fortran_handle()), &comm_), "MPI_Comm_dup");
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
    requests_.resize(2 * static_cast<std::size_t>(size_));
  }

  /// Returns MPI's error code, because the destructor cannot throw.
  int receive_strays() {
    const int code = receive_strays(comm_);
    return code != MPI_SUCCESS || graph() == MPI_COMM_NULL ? code : receive_strays(graph());
  }

  static int receive_strays(MPI_Comm on) {
    int code = MPI_SUCCESS;
    // A probe looks first, and only then lets the library take in one more message.
    for (int misses = 0; misses < 8 && code == MPI_SUCCESS;) {
      MPI_Status stray{};
      int found = 0;
      int bytes = 0;
      code = PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, on, &found, &stray);
      misses = found == 0 ? misses + 1 : 0;
      if (code != MPI_SUCCESS || found == 0) continue;
      PMPI_Get_count(&stray, MPI_BYTE, &bytes);
      std::vector<std::byte> bin(static_cast<std::size_t>(std::max(bytes, 0)));
      code = PMPI_Recv(bin.data(), bytes, MPI_BYTE, stray.MPI_SOURCE, stray.MPI_TAG, on, MPI_STATUS_IGNORE);
    }
    return code;
  }

  template <form Form>
  [[nodiscard]] detail::mpi_calls<Form> calls(MPI_Request* request) const {
    return {comm_, rank_, size_, request, graph()};
  }

  int rank_;
  int size_;
  MPI_Comm comm_ = MPI_COMM_NULL;
  detail::mpi_graph graph_;
  std::vector<MPI_Request> requests_;
  MPI_Request started_ = MPI_REQUEST_NULL;
  MPI_Request* pending_ = nullptr;  ///< The collective that wait() has yet to complete.
  typename Memory::work_queue queue_;
};

using mpi = mpi_on<host_memory>;

}  // namespace collbench

#endif  // COLLBENCH_HAS_CXX20
