// The arguments that MPI's own collectives take, for existing functions that are declared like them.
#pragma once

#include <collbench/algorithm/function_arguments.hpp>
#include <collbench/collective/all.hpp>
#include <collbench/transport/mpi/handles.hpp>

namespace collbench::detail {

class mpi_signature {
 public:
  static std::string refusal(const shape& s) { return mpi_lacks(s); }

  template <collective C>
    requires(is_a<C, all_reduce> || is_a<C, reduce_scatter> || is_a<C, scan>)
  static auto arguments(const call<C>& a, function_caller& /*caller*/) {
    return std::tuple(source(a, true), a.out.data(), count{a.count}, type(a), to_mpi(a.op));
  }

  template <collective C>
    requires(is_a<C, all_gather> || is_a<C, all_to_all>)
  static auto arguments(const call<C>& a, function_caller& /*caller*/) {
    return std::tuple(source(a, true), count{a.count}, type(a), a.out.data(), count{a.count}, type(a));
  }

  /// On this transport, the root's output is its input.
  template <element T>
  static auto arguments(const call<broadcast<T>>& a, function_caller& /*caller*/) {
    return std::tuple(a.out.data(), count{a.count}, type(a), a.root);
  }

  template <element T, reduction_operator Op>
  static auto arguments(const call<reduce<T, Op>>& a, function_caller& caller) {
    return std::tuple(source(a, caller.rank == a.root), a.out.data(), count{a.count}, type(a), to_mpi(a.op),
                      a.root);
  }

  template <element T>
  static auto arguments(const call<gather<T>>& a, function_caller& caller) {
    return std::tuple(source(a, caller.rank == a.root), count{a.count}, type(a), a.out.data(), count{a.count},
                      type(a), a.root);
  }

  template <element T>
  static auto arguments(const call<scatter<T>>& a, function_caller& caller) {
    return std::tuple(writable_input(a), count{a.count}, type(a),
                      or_in_place(a.out.data(), a.in_place && caller.rank == a.root), count{a.count}, type(a),
                      a.root);
  }

  template <collective C>
    requires(is_a<C, all_to_all_v> || is_a<C, neighbour_exchange>)
  static auto arguments(const call<C>& a, function_caller& caller) {
    const partition& in = a.blocks->in;
    const partition& out = a.blocks->out;
    return std::tuple(writable_input(a), array(a, in.counts, caller.arrays[0]),
                      array(a, in.offsets, caller.arrays[1]), type(a), a.out.data(),
                      array(a, out.counts, caller.arrays[2]), array(a, out.offsets, caller.arrays[3]),
                      type(a));
  }

  template <element T>
  static auto arguments(const call<all_gather_v<T>>& a, function_caller& caller) {
    const partition& out = a.blocks->out;
    return std::tuple(source(a, true), count{a.in.size()}, type(a), a.out.data(),
                      array(a, out.counts, caller.arrays[0]), array(a, out.offsets, caller.arrays[1]),
                      type(a));
  }

  template <element T, reduction_operator Op>
  static auto arguments(const call<reduce_scatter_v<T, Op>>& a, function_caller& caller) {
    return std::tuple(source(a, true), a.out.data(), array(a, a.blocks->in.counts, caller.arrays[0]), type(a),
                      to_mpi(a.op));
  }

  static std::tuple<> arguments(const call<barrier>& /*a*/, function_caller& /*caller*/) { return {}; }

 protected:
  using count = count_argument<int>;

  template <collective C>
  static MPI_Datatype type(const call<C>& a) {
    return to_mpi(a.out.type());
  }

  template <class T>
  static T* or_in_place(T* buffer, bool in_place) {
    return in_place ? static_cast<T*>(MPI_IN_PLACE) : buffer;
  }

  template <collective C>
  static auto source(const call<C>& a, bool may_be_in_place) {
    return or_in_place(writable_input(a), a.in_place && may_be_in_place);
  }

  template <collective C>
  static counts_argument array(const call<C>& a, const std::vector<int>& values, stored_counts& stored) {
    return {values.data(), values.size(), a.count, &stored};
  }
};

/// MPI_Reduce_scatter's, which serves equal blocks too.
struct mpi_signature_with_counts : mpi_signature {
  template <element T, reduction_operator Op>
  static auto arguments(const call<reduce_scatter<T, Op>>& a, function_caller& caller) {
    const counts_argument counts{nullptr, static_cast<std::size_t>(caller.size), a.count,
                                 caller.arrays.data()};
    return std::tuple(source(a, true), a.out.data(), counts, type(a), to_mpi(a.op));
  }
};

using mpi_signatures = signature_list<mpi_signature, mpi_signature_with_counts>;

}  // namespace collbench::detail
