// all_reduce + residual + RMSNorm on the host: in two passes, and a few rows at a time while they are cached.
#include <collbench/main.hpp>
#include <collbench/transport/mpi.hpp>

#include "rms_norm.hpp"

using norm_call = cb::call<all_reduce_rms_norm>;

namespace {

void reduce_and_normalise(MPI_Comm ranks, const norm_call& a, std::size_t first, std::size_t count) {
  constexpr std::size_t width = all_reduce_rms_norm::row_width;
  const auto [residual, weight] = a.operands;
  float* out = a.out.data();
  float* x = a.further_outputs[0].data();
  MPI_Allreduce(a.in_place ? MPI_IN_PLACE : a.in.data() + first, out + first, static_cast<int>(count),
                MPI_FLOAT, MPI_SUM, ranks);
  for (std::size_t row = first; row < first + count; row += width) {
    float squares = 0;
    for (std::size_t i = row; i < row + width; ++i) {
      x[i] = out[i] + residual.data()[i];
      squares += x[i] * x[i];
    }
    const float scale = 1 / std::sqrt(squares / width + all_reduce_rms_norm::epsilon);
    for (std::size_t i = 0; i < width; ++i) out[row + i] = x[row + i] * scale * weight.data()[i];
  }
}

}  // namespace

struct unfused {
  static constexpr std::string_view name = "unfused";

  void operator()(cb::comm<cb::mpi>& c, const norm_call& a) const {
    reduce_and_normalise(c.backend(), a, 0, a.count);
  }
};

struct in_batches {
  static constexpr std::string_view name = "in_batches";

  void operator()(cb::comm<cb::mpi>& c, const norm_call& a) const {
    constexpr std::size_t batch = 32 * all_reduce_rms_norm::row_width;
    for (std::size_t first = 0; first < a.count; first += batch)
      reduce_and_normalise(c.backend(), a, first, std::min(batch, a.count - first));
  }
};

COLLBENCH(cb::mpi, all_reduce_rms_norm).algorithms(unfused{}, in_batches{}).bytes(4096, 4 << 20, 4);
COLLBENCH_MAIN();
