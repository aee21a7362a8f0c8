// Readies one contender for the loop that the mode and the call options ask for. Nothing here is timed.
#pragma once

#include <collbench/detail/measure/counter_totals.hpp>
#include <collbench/detail/plan/comparison.hpp>
#include <collbench/detail/registry/prepared_algorithm.hpp>
#include <memory>
#include <optional>

namespace collbench::detail::measure {

inline registry::call_loop loop_for(const plan::comparison& compared, const group& everyone) {
  return {.waits = registry::traits_of(compared.mode).waits,
          .meets = registry::traits_of(compared.mode).meets ? &everyone : nullptr,
          .together = compared.calling.together,
          .replays = compared.calling.replays == 0 ? 0 : compared.replays()};
}

class driver {
 public:
  explicit driver(std::unique_ptr<registry::prepared_algorithm> runs) : runs_(std::move(runs)) {
    runs_->recorder.watches_steps = true;
  }

  /// Sets up whatever is tied to the buffers' addresses. Collective.
  registry::prepared_algorithm& ready_for(const registry::batch& calls, const registry::call_loop& loop) {
    if (bound_ != calls) {
      forget();
      runs_->bind(calls);
      bound_ = calls;
    }
    if (loop.replays != 0 && !std::exchange(captured_, true)) capture(calls, loop);
    runs_->recorder.restart();
    return *runs_;
  }

  void forget() {
    bound_.reset();
    captured_ = false;
    runs_->drop_capture();
  }

  /// Comes before the first sample. The latest turn's messages stand for those of all calls.
  void stop_watching_steps() {
    totals_.note_steps(runs_->recorder);
    runs_->recorder.watches_steps = false;
  }

  /// The latest turn was the sample of that round of a block.
  void note_sample(std::size_t round) { totals_.note_sample(runs_->recorder, round); }
  void keep_samples(const std::vector<bool>& discarded_rounds) { totals_.keep_samples(discarded_rounds); }

  [[nodiscard]] model::counter_values counters(bool with_phases) const {
    return totals_.means(runs_->recorder, with_phases);
  }

 private:
  void capture(const registry::batch& calls, const registry::call_loop& loop) {
    call_recorder& recorder = runs_->recorder;
    recorder.restart();
    const bool watched = std::exchange(recorder.watches_steps, true);
    runs_->capture(calls, loop);
    recorder.watches_steps = watched;
    totals_.note_capture(recorder);
  }

  counter_totals totals_;
  std::unique_ptr<registry::prepared_algorithm> runs_;
  std::optional<registry::batch> bound_;
  bool captured_ = false;
};

}  // namespace collbench::detail::measure
