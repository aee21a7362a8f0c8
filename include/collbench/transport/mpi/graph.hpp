// The communicator on which MPI's neighbourhood collectives run.
#pragma once

#include <mpi.h>

#include <collbench/core/collective.hpp>
#include <collbench/transport/mpi/handles.hpp>

namespace collbench::detail {

class mpi_graph {
 public:
  mpi_graph() = default;
  mpi_graph(const mpi_graph&) = delete;
  mpi_graph& operator=(const mpi_graph&) = delete;
  ~mpi_graph() { release(); }

  [[nodiscard]] MPI_Comm handle() const { return comm_; }

  /// Collective. The ranks keep their numbers, and the communicator stays while the edges do.
  void connect(MPI_Comm all, const partitions& blocks) {
    int changed =
        comm_ == MPI_COMM_NULL || blocks.out.peers != sources_ || blocks.in.peers != targets_ ? 1 : 0;
    check_mpi(PMPI_Allreduce(MPI_IN_PLACE, &changed, 1, MPI_INT, MPI_MAX, all), "MPI_Allreduce");
    if (changed == 0) return;
    release();
    sources_ = blocks.out.peers;
    targets_ = blocks.in.peers;
    // Equal weights, because GCC takes Open MPI's MPI_UNWEIGHTED for an array that is too short.
    const std::vector<int> ones(sources_.size() + targets_.size() + 1, 1);
    check_mpi(MPI_Dist_graph_create_adjacent(all, static_cast<int>(sources_.size()), blocks.out.peers.data(),
                                             ones.data(), static_cast<int>(targets_.size()),
                                             blocks.in.peers.data(), ones.data(), MPI_INFO_NULL, 0, &comm_),
              "MPI_Dist_graph_create_adjacent");
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
  }

 private:
  void release() {
    if (comm_ != MPI_COMM_NULL) MPI_Comm_free(&comm_);
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  std::vector<int> sources_;
  std::vector<int> targets_;
};

}  // namespace collbench::detail
