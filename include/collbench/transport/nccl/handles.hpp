// collbench's terms in NCCL's.
#pragma once

#include <nccl.h>

#include <array>
#include <collbench/core/shape.hpp>
#include <collbench/detail/util/environment.hpp>
#include <collbench/detail/util/error.hpp>
#include <collbench/detail/util/text.hpp>
#include <string_view>

static_assert(NCCL_VERSION_CODE >= NCCL_VERSION(2, 14, 3),
              "collbench: the nccl transport needs NCCL 2.14.3 or later");

// The library may be older than the header. The program must still load, and asks for the version first.
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 19, 1)
#pragma weak ncclMemAlloc
#pragma weak ncclMemFree
#pragma weak ncclCommRegister
#pragma weak ncclCommDeregister
#endif
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 27, 3)
#pragma weak ncclCommWindowRegister
#pragma weak ncclCommWindowDeregister
#endif
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 28, 3)
#pragma weak ncclAlltoAll
#pragma weak ncclGather
#pragma weak ncclScatter
#endif

namespace collbench::detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_nccl_error(ncclResult_t result,
                                                                    std::string_view what) {
  std::string message =
      concat(what, " failed: ", ncclGetErrorString(result), ". ", ncclGetLastError(nullptr));
  // A later warning may have replaced the one that tells.
  if (message.find("invalid device ordinal") != std::string::npos ||
      (result == ncclUnhandledCudaError && environment("SLURM_GPUS_PER_TASK"))) {
    message +=
        ". NCCL fails so if a rank cannot open the other GPUs of its host, as under srun --gpus-per-task; "
        "give srun --gres-flags=allow-task-sharing or --gpu-bind=none";
  }
  throw error(message);
}

inline void check_nccl(ncclResult_t result, std::string_view what) {
  if (result != ncclSuccess) throw_nccl_error(result, what);
}

inline int nccl_version() {
  int code = 0;
  check_nccl(ncclGetVersion(&code), "ncclGetVersion");
  return code;
}

/// Why `feature` cannot be had, unless both the header and the library are NCCL 2.`minor`.`patch` or later.
inline std::string needs_nccl(int minor, int patch, std::string_view feature) {
  if (std::min(nccl_version(), NCCL_VERSION_CODE) >= NCCL_VERSION(2, minor, patch)) return {};
  return concat(feature, " needs NCCL 2.", minor, " or later");
}

constexpr bool is_8_bit_float(datatype type) { return info(type).is_float && info(type).width == 1; }
constexpr bool is_16_bit_integer(datatype type) { return type == datatype::i16 || type == datatype::u16; }

/// Why NCCL's types and operators cannot express the call; empty if they can.
inline std::string nccl_lacks(const shape& s) {
  if (s.op == reduction::none) return {};
  if (is_16_bit_integer(s.type)) return concat("NCCL cannot reduce ", info(s.type).name);
  return is_8_bit_float(s.type) ? needs_nccl(24, 3, "reducing 8-bit floats") : "";
}

}  // namespace collbench::detail

namespace collbench {

/// A type that NCCL lacks, or cannot reduce on this GPU, it moves as well as any other bytes.
constexpr ncclDataType_t to_nccl(datatype type, [[maybe_unused]] reduction op = reduction::sum) {
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 24, 3)
  if (detail::is_8_bit_float(type) && op != reduction::none)
    return type == datatype::f8e4m3 ? ncclFloat8e4m3 : ncclFloat8e5m2;
#endif
  return std::array{ncclInt8,   ncclUint8,   ncclFloat16,  ncclFloat16, ncclInt32,   ncclUint32, ncclInt64,
                    ncclUint64, ncclFloat16, ncclBfloat16, ncclFloat32, ncclFloat64, ncclUint8,  ncclUint8}
      [static_cast<std::size_t>(type)];
}

constexpr ncclRedOp_t to_nccl(reduction op) {
  if (op == reduction::none) throw error("NCCL has no operator none");
  return std::array{ncclSum, ncclProd, ncclMin, ncclMax, ncclAvg}[static_cast<std::size_t>(op)];
}

}  // namespace collbench
