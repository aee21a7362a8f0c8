// collbench's terms in MPI's.
#pragma once

#include <mpi.h>

#include <array>
#include <collbench/core/shape.hpp>
#include <collbench/detail/util/error.hpp>
#include <collbench/detail/util/text.hpp>
#include <string_view>

namespace collbench::detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_mpi_error(int code, std::string_view what) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw error(concat(what, " failed: ", text.data()));
}

inline void check_mpi(int code, std::string_view what) {
  if (code != MPI_SUCCESS) throw_mpi_error(code, what);
}

// MPI has no narrow floats, but moves them as well as any other bytes.
inline const std::array<MPI_Datatype, datatypes.size()> mpi_datatypes{
    MPI_INT8_T,   MPI_UINT8_T,  MPI_INT16_T,  MPI_UINT16_T, MPI_INT32_T, MPI_UINT32_T, MPI_INT64_T,
    MPI_UINT64_T, MPI_UINT16_T, MPI_UINT16_T, MPI_FLOAT,    MPI_DOUBLE,  MPI_UINT8_T,  MPI_UINT8_T};
inline const std::array<MPI_Op, 4> mpi_operators{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX};

/// Why MPI's types and operators cannot express the call; empty if they can.
inline std::string mpi_lacks(const shape& s) {
  if (s.op == reduction::avg) return "MPI has no avg";
  if (s.op != reduction::none && is_narrow_float(s.type))
    return concat("MPI cannot reduce ", info(s.type).name);
  return {};
}

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_no_mpi_operator(reduction op) {
  throw error(concat("MPI has no operator ", name_of(op)));
}

}  // namespace collbench::detail

namespace collbench {

/// A narrow float becomes the unsigned integer of its size, which MPI can move but would reduce wrongly.
inline MPI_Datatype to_mpi(datatype type) { return detail::mpi_datatypes[static_cast<std::size_t>(type)]; }

inline MPI_Op to_mpi(reduction op) {
  if (op >= reduction::avg) detail::throw_no_mpi_operator(op);
  return detail::mpi_operators[static_cast<std::size_t>(op)];
}

}  // namespace collbench
