// The ranks of a group that are on this host, joined by a shared window of MPI's.
#pragma once

#include <mpi.h>

#include <collbench/collective/all.hpp>
#include <collbench/transport/shm/collectives.hpp>
#include <collbench/transport/shm/pipes.hpp>
#include <memory>

namespace collbench::detail {

inline shm_limits shm_limits_from(const settings& options) {
  shm_limits limits;
  for (const setting& s : options) {
    std::size_t* limit = same_name(s.key, "one_shot")   ? &limits.one_shot
                         : same_name(s.key, "staged")   ? &limits.staged
                         : same_name(s.key, "slice")    ? &limits.slice
                         : same_name(s.key, "streamed") ? &limits.streamed
                                                        : nullptr;
    if (limit == nullptr)
      throw usage_error(
          concat("unknown shm option '", s.key, "'; the valid ones are one_shot, staged, slice, streamed"));
    *limit = parse_size(s.value);
  }
  if (limits.slice == 0 || limits.slice % 64 != 0 || limits.slice > segment_of_rank::area_bytes)
    throw usage_error(
        concat("shm's slice is a multiple of 64, up to  ", format_size(segment_of_rank::area_bytes)));
  return limits;
}

/// It calls the PMPI_ names: setting up is not among the calls under test.
class shm_window {
 public:
  explicit shm_window(const group& ranks) {
    PMPI_Comm_split_type(MPI_Comm_f2c(ranks.fortran_handle()), MPI_COMM_TYPE_SHARED, ranks.rank(),
                         MPI_INFO_NULL, &comm_);
    PMPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
    int rank = 0;
    int size = 0;
    PMPI_Comm_rank(comm_, &rank);
    PMPI_Comm_size(comm_, &size);
    rank_ = static_cast<std::size_t>(rank);
    const std::size_t bytes = sizeof(segment_of_rank) + shm_pipes::bytes_for(static_cast<std::size_t>(size));
    void* base = nullptr;
    if (PMPI_Win_allocate_shared(static_cast<MPI_Aint>(round_up(bytes, page) + page), 1, MPI_INFO_NULL, comm_,
                                 static_cast<void*>(&base), &window_) != MPI_SUCCESS)
      throw error(concat("MPI cannot share ", bytes / 1_MiB + 1,
                         " MiB for each rank of the host; see whether /dev/shm has room"));
    for (int peer = 0; peer < size; ++peer) {
      MPI_Aint length = 0;
      int unit = 0;
      PMPI_Win_shared_query(window_, peer, &length, &unit, static_cast<void*>(&base));
      // Every rank maps the window at the same offset into a page, so all align it alike.
      auto room = static_cast<std::size_t>(length);
      starts_.push_back(static_cast<std::byte*>(std::align(page, bytes, base, room)));
    }
    // Its owner touches a segment first, which puts it in that rank's NUMA node.
    std::memset(starts_[rank_], 0, bytes);
    PMPI_Barrier(comm_);
  }

  shm_window(const shm_window&) = delete;
  shm_window& operator=(const shm_window&) = delete;

  ~shm_window() {
    PMPI_Win_free(&window_);
    PMPI_Comm_free(&comm_);
  }

  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] std::size_t size() const { return starts_.size(); }

  /// What lies `offset` bytes into each rank's segment.
  template <class T>
  [[nodiscard]] std::vector<T*> at(std::size_t offset) const {
    std::vector<T*> all;
    all.reserve(starts_.size());
    for (std::byte* start : starts_) all.push_back(reinterpret_cast<T*>(start + offset));
    return all;
  }

 private:
  static constexpr std::size_t page = 4096;

  MPI_Comm comm_ = MPI_COMM_NULL;
  MPI_Win window_ = MPI_WIN_NULL;
  std::size_t rank_ = 0;
  std::vector<std::byte*> starts_;
};

/// Roots are counted among the ranks of the host.
class shm_host {
 public:
  shm_host(const group& ranks, const settings& options)
      : window_(ranks),
        collectives_(window_.at<segment_of_rank>(0), window_.rank(), shm_limits_from(options)),
        pipes_(window_.at<std::byte>(sizeof(segment_of_rank)), window_.rank()) {}

  [[nodiscard]] int ranks() const { return static_cast<int>(window_.size()); }

  void exchange(std::span<const transfer> step) { pipes_.exchange(step); }
  void drop_leftovers() { pipes_.drop_leftovers(); }

  template <element T, reduction_operator Op>
  void native(const call<all_reduce<T, Op>>& a) {
    collectives_.all_reduce(input(a), output(a), a.out.bytes(), fold(a));
  }

  template <element T, reduction_operator Op>
  void native(const call<reduce_scatter<T, Op>>& a) {
    collectives_.reduce_scatter(input(a), output(a), a.out.bytes(), fold(a));
  }

  template <element T, reduction_operator Op>
  void native(const call<reduce<T, Op>>& a) {
    collectives_.reduce(input(a), output(a), a.in.bytes(), static_cast<std::size_t>(a.root), fold(a));
  }

  template <element T>
  void native(const call<all_gather<T>>& a) {
    collectives_.all_gather(input(a), output(a), a.in.bytes());
  }

  /// The root's data is in its output.
  template <element T>
  void native(const call<broadcast<T>>& a) {
    collectives_.broadcast(output(a), a.out.bytes(), static_cast<std::size_t>(a.root));
  }

  void native(const call<barrier>& /*a*/) { collectives_.barrier(); }

 private:
  template <collective C>
  static const std::byte* input(const call<C>& a) {
    return reinterpret_cast<const std::byte*>(a.in.data());
  }

  template <collective C>
  static std::byte* output(const call<C>& a) {
    return reinterpret_cast<std::byte*>(a.out.data());
  }

  template <collective C>
  static fold_function fold(const call<C>& a) {
    return fold_for<typename C::element_type, typename C::operator_type>(a.in.type(), a.op);
  }

  shm_window window_;
  shm_collectives collectives_;
  shm_pipes pipes_;
};

}  // namespace collbench::detail
