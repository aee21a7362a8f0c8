#pragma once

#include <mpi.h>

#include <climits>
#include <collbench/collbench.hpp>
#include <collbench/memory/host.hpp>

// A transport whose sends complete only once they are received. With exchange alone, it runs every
// collective through the library's algorithms.
class synchronous_mpi {
 public:
  static constexpr std::string_view name = "synchronous_mpi";
  using memory = collbench::host_memory;

  explicit synchronous_mpi(const collbench::group& ranks) {
    MPI_Comm_dup(MPI_Comm_f2c(ranks.fortran_handle()), &comm_);
  }
  synchronous_mpi(const synchronous_mpi&) = delete;
  synchronous_mpi& operator=(const synchronous_mpi&) = delete;
  ~synchronous_mpi() { MPI_Comm_free(&comm_); }

  static std::string refuses(const collbench::shape& s, std::size_t largest, bool /*native*/) {
    return largest * s.width() > INT_MAX ? "a message may hold 2 GiB at most" : "";
  }

  void exchange(std::span<const collbench::transfer> step) {
    requests_.resize(step.size());
    for (std::size_t i = 0; i < step.size(); ++i) {
      const collbench::transfer& t = step[i];
      if (t.sends) {
        MPI_Issend(t.data, static_cast<int>(t.bytes), MPI_BYTE, t.peer, 0, comm_, &requests_[i]);
      } else {
        MPI_Irecv(t.data, static_cast<int>(t.bytes), MPI_BYTE, t.peer, 0, comm_, &requests_[i]);
      }
    }
    for (MPI_Request& request : requests_) MPI_Wait(&request, MPI_STATUS_IGNORE);
  }

  // Every step is complete when exchange returns.
  void wait() {}

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
  std::vector<MPI_Request> requests_;
};
