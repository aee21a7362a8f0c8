// Makes one contender's samples in the way that the mode and the treatment ask for.
#pragma once

#include <collbench/fixture/contender.hpp>
#include <collbench/fixture/link.hpp>
#include <collbench/runner/comparison_set.hpp>
#include <memory>
#include <optional>

namespace collbench::detail {

class driver {
 public:
  driver(std::unique_ptr<contender> runs, link& carrier, const group& everyone, const comparison_set& set)
      : runs_(std::move(runs)),
        link_(&carrier),
        everyone_(&everyone),
        mode_(set.mode),
        how_(set.how),
        launches_(set.launches()) {}

  /// Sets up, outside the clock, whatever is tied to the buffers' addresses. Collective.
  void rehearse(const batch& calls) {
    if (rehearsed_ == calls) return;
    forget();
    runs_->bind(calls);
    if (how_.graph_launches != 0) replay_ = link_->capture([&] { issue(calls); });
    rehearsed_ = calls;
  }

  void forget() {
    rehearsed_.reset();
    replay_ = nullptr;
  }

  stamps sample(const batch& calls) {
    const bool waits_between = mode_ == timing::blocking || mode_ == timing::lockstep;
    if (!waits_between && !replay_ && how_.together == 1) return runs_->sample(calls);
    const clock::time_point start = clock::now();
    begin(calls);
    link_->wait();
    return {start, clock::now()};
  }

  /// The calls of a sample, without the wait at its end.
  void begin(const batch& calls) {
    if (!replay_) issue(calls);
    for (std::size_t launch = 0; replay_ && launch < launches_; ++launch) replay_();
  }

 private:
  void issue(const batch& calls) {
    batch part = calls;
    part.calls = how_.together;
    const action one_group = [&] { runs_->issue(part); };
    for (std::size_t done = 0; done < calls.calls; done += part.calls) {
      part.first_slot = done % calls.slots;
      part.calls == 1 ? runs_->issue(part) : link_->as_one_group(one_group);
      if (mode_ == timing::blocking || mode_ == timing::lockstep) link_->wait();
      if (mode_ == timing::lockstep) link_->meet(*everyone_);
    }
  }

  std::unique_ptr<contender> runs_;
  link* link_;
  const group* everyone_;
  timing mode_;
  treatment how_;
  std::size_t launches_;
  std::optional<batch> rehearsed_;
  action replay_;
};

}  // namespace collbench::detail
