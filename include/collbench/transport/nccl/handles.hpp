// collbench's terms in NCCL's.
#pragma once

#include <nccl.h>

#include <array>
#include <collbench/core/error.hpp>
#include <collbench/core/shape.hpp>
#include <collbench/core/text.hpp>
#include <string_view>

static_assert(NCCL_VERSION_CODE >= NCCL_VERSION(2, 14, 3),
              "collbench: the nccl transport needs NCCL 2.14.3 or later");

namespace collbench::detail {

inline void check_nccl(ncclResult_t result, std::string_view what) {
  if (result != ncclSuccess) {
    throw error(concat(what, " failed: ", ncclGetErrorString(result), ". ", ncclGetLastError(nullptr)));
  }
}

inline int nccl_version() {
  int code = 0;
  check_nccl(ncclGetVersion(&code), "ncclGetVersion");
  return code;
}

constexpr bool is_16_bit_integer(datatype type) { return type == datatype::i16 || type == datatype::u16; }

/// NCCL has no 16-bit integers, but moves them as well as any other two bytes.
constexpr ncclDataType_t to_nccl(datatype type) {
  return std::array{
      ncclInt8,  ncclUint8,  ncclFloat16, ncclFloat16,  ncclInt32,   ncclUint32,
      ncclInt64, ncclUint64, ncclFloat16, ncclBfloat16, ncclFloat32, ncclFloat64}[static_cast<std::size_t>(
      type)];
}

constexpr ncclRedOp_t to_nccl(reduction op) {
  return std::array{ncclSum, ncclProd, ncclMin, ncclMax}[static_cast<std::size_t>(op)];
}

}  // namespace collbench::detail
