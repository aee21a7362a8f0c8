// The kernels and copies of gpu_probes, timed by NVBench. The peers program reads what this prints.
#include <collbench/memory/cuda_handles.hpp>
#include <cstdio>
#include <nvbench/benchmark.cuh>
#include <nvbench/launch.cuh>
#include <nvbench/state.cuh>

using namespace collbench;

namespace {

/// One of NVBench's figures for `calls` of `work` in a row, in seconds for each.
template <std::invocable<cudaStream_t> Work>
double figure(const char* name, int calls, Work work) {
  const auto generator = [&](nvbench::state& state, nvbench::type_list<>) {
    state.exec(nvbench::exec_tag::gpu, [&](nvbench::launch& launch) {
      for (int call = 0; call < calls; ++call) work(launch.get_stream());
    });
  };
  nvbench::benchmark<decltype(generator)> timed(generator);
  timed.set_devices(std::vector{0}).set_timeout(0.07).set_batch_target_time(0.03).run();
  return timed.get_states().at(0).get_summary(name).get_float64("value") / calls;
}

/// A batch is launched while it runs. The third figure has all calls behind the hold, and only the first of
/// them cold.
template <std::invocable<cudaStream_t> Work>
void print_times(const std::string& algorithm, std::size_t bytes, Work work) {
  const char* const cold = "nv/cold/time/gpu/median";
  std::printf("%s %zu %g %g %g\n", algorithm.c_str(), bytes, figure(cold, 1, work),
              figure("nv/batch/time/gpu/mean", 1, work), figure(cold, 20, work));
}

}  // namespace

int main() {
  for (const std::size_t steps : {848U, 8'480U, 84'800U}) {
    print_times(detail::concat("kernel:steps=", steps), 0,
                [&](cudaStream_t stream) { detail::launch_computation(steps, 1, stream); });
  }
  for (std::size_t bytes = 4096; bytes <= 128U << 20U; bytes *= 32) {
    detail::device_buffer buffers;
    buffers.grow(2 * bytes);
    print_times("copy", bytes, [&](cudaStream_t stream) {
      cudaMemcpyAsync(buffers.data() + bytes, buffers.data(), bytes, cudaMemcpyDefault, stream);
    });
  }
}
