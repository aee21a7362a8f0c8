// The kernels and copies of gpu_probes, timed by NVBench. The peers program reads what this prints.
#include <collbench/memory/cuda_handles.hpp>
#include <cstdio>
#include <nvbench/benchmark.cuh>
#include <nvbench/launch.cuh>
#include <nvbench/state.cuh>

using namespace collbench;

namespace {

template <std::invocable<cudaStream_t> Work>
void print_times(const std::string& algorithm, std::size_t bytes, Work work) {
  const auto generator = [&](nvbench::state& state, nvbench::type_list<>) {
    state.exec(nvbench::exec_tag::gpu, [&](nvbench::launch& launch) { work(launch.get_stream()); });
  };
  nvbench::benchmark<decltype(generator)> timed(generator);
  timed.set_devices(std::vector{0}).set_timeout(0.15).set_batch_target_time(0.05).run();
  const nvbench::state& state = timed.get_states().at(0);
  std::printf("%s %zu %g %g\n", algorithm.c_str(), bytes,
              state.get_summary("nv/cold/time/gpu/median").get_float64("value"),
              state.get_summary("nv/batch/time/gpu/mean").get_float64("value"));
}

}  // namespace

int main() {
  for (const std::size_t steps : {1000U, 10'000U, 100'000U}) {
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
