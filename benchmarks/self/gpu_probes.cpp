// NCCL's all-reduce beside the same calls in a bare loop, for the figures program to run, and
// work of known length on one GPU, which the peers program compares with NVBench.
#include <collbench/main.hpp>
#include <collbench/transport/nccl.hpp>

#include "bare_loop.hpp"

using namespace collbench;

namespace {

/// NCCL itself, but for the bare loop that it runs before each case. Only a transport's own collective may
/// be grouped, so this cannot be an algorithm. Its settings give the loop's form.
class beside_bare_loop : public nccl {
 public:
  static constexpr std::string_view name = "beside_bare_loop";

  beside_bare_loop(const group& ranks, memory& space, const settings& options) : nccl(ranks, space) {
    for (const setting& s : options) form_[s.key] = std::stoi(s.value);
  }

  [[nodiscard]] std::string declines(collective auto /*collective*/, const case_request& request) {
    const shape& s = request.call;
    constexpr int calls = 20;
    const int together = std::max(form_["together"], 1);
    const int replays = form_["replays"];
    const bool waits = form_["waits"] != 0;
    detail::device_buffer buffer;
    buffer.grow(2 * calls * s.count * sizeof(float));
    auto* const data = reinterpret_cast<float*>(buffer.data());
    const auto finish = [this] {
      while (cudaStreamQuery(stream()) == cudaErrorNotReady) {
      }
    };
    const auto issue = [&] {
      for (int i = 0; i < calls; ++i) {
        float* in = data + 2 * static_cast<std::size_t>(i) * s.count;
        if (together > 1 && i % together == 0) ncclGroupStart();
        ncclAllReduce(in, in + s.count, s.count, ncclFloat, ncclSum, backend().comm, stream());
        if (together > 1 && (i + 1) % together == 0) ncclGroupEnd();
        if (waits) finish();
      }
    };
    const detail::cuda_graph graph = replays == 0 ? detail::cuda_graph{} : capture(issue);
    print_bare_time(calls * std::max(replays, 1), [&] {
      if (replays == 0) issue();
      for (int i = 0; i < replays; ++i) cudaGraphLaunch(graph.executable.get(), stream());
      finish();
    });
    return {};
  }

 private:
  std::map<std::string, int> form_;
};

/// One block of dependent multiplications, of which 848 take 2 µs at 1980 MHz.
struct kernel {
  static constexpr std::string_view name = "kernel";
  std::size_t steps = 848;

  static std::string supports(shape s) { return s.ranks == 1 ? "" : "it is for one rank"; }

  void operator()(comm<nccl>& c, call<barrier> /*nothing*/) const {
    detail::launch_computation(steps, 1, c.backend().stream);
  }
};

struct copying {
  static constexpr std::string_view name = "copy";

  static std::string supports(shape s) { return kernel::supports(s); }

  void operator()(comm<nccl>& c, call<all_gather<float>> a) const { c.copy(a.out, a.in); }
};

}  // namespace

COLLBENCH(beside_bare_loop, all_reduce<float>);
COLLBENCH(nccl, barrier).algorithms(kernel{}, kernel{8'480}, kernel{84'800});
COLLBENCH(nccl, all_gather<float>).algorithms(copying{}).bytes(4_KiB, 128_MiB, 32);
COLLBENCH_MAIN();
