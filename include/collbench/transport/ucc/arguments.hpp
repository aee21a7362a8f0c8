// Each collective in UCC's terms.
#pragma once

#include <ucc/api/ucc.h>

#include <array>
#include <collbench/collective/all.hpp>

namespace collbench::detail {

/// UCC has no 8-bit floats, but moves them as well as any other bytes.
constexpr ucc_datatype_t to_ucc(datatype type) {
  return std::array<ucc_datatype_t, datatypes.size()>{
      UCC_DT_INT8,    UCC_DT_UINT8,   UCC_DT_INT16,  UCC_DT_UINT16,  UCC_DT_INT32,
      UCC_DT_UINT32,  UCC_DT_INT64,   UCC_DT_UINT64, UCC_DT_FLOAT16, UCC_DT_BFLOAT16,
      UCC_DT_FLOAT32, UCC_DT_FLOAT64, UCC_DT_UINT8,  UCC_DT_UINT8}[static_cast<std::size_t>(type)];
}

constexpr ucc_reduction_op_t to_ucc(reduction op) {
  return std::array{
      UCC_OP_SUM, UCC_OP_PROD, UCC_OP_MIN, UCC_OP_MAX, UCC_OP_AVG, UCC_OP_SUM}[static_cast<std::size_t>(op)];
}

/// UCC_COLL_TYPE_LAST if UCC does not have it.
constexpr ucc_coll_type_t ucc_type_of(std::string_view collective) {
  constexpr std::array<std::pair<std::string_view, ucc_coll_type_t>, 10> types{{
      {all_reduce<>::name, UCC_COLL_TYPE_ALLREDUCE},
      {all_gather<>::name, UCC_COLL_TYPE_ALLGATHER},
      {reduce_scatter<>::name, UCC_COLL_TYPE_REDUCE_SCATTER},
      {broadcast<>::name, UCC_COLL_TYPE_BCAST},
      {reduce<>::name, UCC_COLL_TYPE_REDUCE},
      {all_to_all<>::name, UCC_COLL_TYPE_ALLTOALL},
      {all_to_all_v<>::name, UCC_COLL_TYPE_ALLTOALLV},
      {gather<>::name, UCC_COLL_TYPE_GATHER},
      {scatter<>::name, UCC_COLL_TYPE_SCATTER},
      {barrier::name, UCC_COLL_TYPE_BARRIER},
  }};
  for (const auto& [name, type] : types) {
    if (name == collective) return type;
  }
  return UCC_COLL_TYPE_LAST;
}

template <class C>
concept in_ucc = collective<C> && (ucc_type_of(C::name) != UCC_COLL_TYPE_LAST);

template <class T>
ucc_coll_buffer_info_t ucc_buffer(view<T> data) {
  return {const_cast<void*>(static_cast<const void*>(data.data())), data.size(), to_ucc(data.type()),
          UCC_MEMORY_TYPE_HOST};
}

/// Without UCC's 64-bit flags, counts and displacements are 32 bits wide.
template <class T>
ucc_coll_buffer_info_v_t ucc_buffer(view<T> data, const partition& blocks) {
  const auto as_ucc = [](const std::vector<int>& numbers) {
    return reinterpret_cast<ucc_count_t*>(const_cast<int*>(numbers.data()));
  };
  return {ucc_buffer(data).buffer, as_ucc(blocks.counts), as_ucc(blocks.offsets), to_ucc(data.type()),
          UCC_MEMORY_TYPE_HOST};
}

template <in_ucc C>
ucc_coll_args_t ucc_arguments(const call<C>& a, int rank, std::uint64_t flags) {
  constexpr ucc_coll_type_t type = ucc_type_of(C::name);
  ucc_coll_args_t args{};
  args.mask = UCC_COLL_ARGS_FIELD_FLAGS;
  args.flags = flags;
  args.coll_type = type;
  args.op = to_ucc(a.op);
  args.root = static_cast<std::uint64_t>(a.root);
  if constexpr (C::uneven) {
    args.flags |= UCC_COLL_ARGS_FLAG_CONTIG_SRC_BUFFER | UCC_COLL_ARGS_FLAG_CONTIG_DST_BUFFER;
    args.src.info_v = ucc_buffer(a.in, a.blocks->in);
    args.dst.info_v = ucc_buffer(a.out, a.blocks->out);
  } else if constexpr (type == UCC_COLL_TYPE_BCAST) {
    args.src.info = ucc_buffer(a.out);
  } else {
    args.src.info = ucc_buffer(a.in);
    args.dst.info = ucc_buffer(a.out);
    if (a.in_place && (!C::rooted || rank == a.root)) args.flags |= UCC_COLL_ARGS_FLAG_IN_PLACE;
    // In place, the destination is the whole vector, and the result lands in this rank's block of it.
    if (a.in_place && type == UCC_COLL_TYPE_REDUCE_SCATTER) args.dst.info = args.src.info;
  }
  return args;
}

}  // namespace collbench::detail
