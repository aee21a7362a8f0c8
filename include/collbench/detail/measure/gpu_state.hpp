// How fast the ranks' GPUs ran during a comparison, and what held them back.
#pragma once

#include <collbench/detail/measure/job.hpp>
#include <collbench/detail/model/result.hpp>

namespace collbench::detail::measure {

class gpu_state_watch {
 public:
  /// It takes the first look.
  gpu_state_watch(job& on, const plan::comparison& compared) : job_(&on) {
    for (const plan::planned_contender& m : compared.contenders) {
      if (m.runs->transport.memory->on_gpu()) memory_ = m.runs->transport.memory;
    }
    look();
  }

  /// Takes the last look, and returns the worst that any rank has seen. Collective over `everyone`.
  model::gpu_state finish(const system::communicator& everyone) {
    if (memory_ == nullptr) return {};
    look();
    const double slowest = -everyone.largest(-slowest_).value;
    model::gpu_state found{.sm_clock = slowest == unknown ? 0 : slowest};
    std::vector<std::string> causes;
    for (const system::throttle_cause& cause : system::throttle_causes) {
      if (everyone.largest((reasons_ & cause.bits) != 0 ? 1 : 0).value != 0) causes.emplace_back(cause.name);
    }
    found.throttled = join(causes, "+");
    return found;
  }

 private:
  static constexpr double unknown = 1e30;

  void look() {
    if (memory_ == nullptr) return;
    const system::gpu_speed now =
        job_->management().speed_of(memory_->gpu_address(job_->control().host().rank()));
    if (now.sm_megahertz > 0) slowest_ = std::min(slowest_, now.sm_megahertz * 1e6);
    reasons_ |= now.reasons;
  }

  job* job_;
  const memory_traits* memory_ = nullptr;
  double slowest_ = unknown;
  unsigned long long reasons_ = 0;
};

}  // namespace collbench::detail::measure
