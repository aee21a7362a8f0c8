// Calls of changing size back to back on one state, while one rank is slow.
#pragma once

#include <array>
#include <collbench/detail/measure/prepared_comparison.hpp>
#include <collbench/detail/system/interruptions.hpp>
#include <collbench/detail/util/hash.hpp>
#include <list>

namespace collbench::detail::measure {

/// Every call has buffers of its own, and all are checked after the last, so that nothing between the calls
/// brings the ranks together. Every function is collective over the participants.
class changing_counts {
 public:
  /// `attempt` has one contender, and is for the largest of the counts.
  changing_counts(job& on, participants& ranks, prepared_comparison& attempt)
      : job_(&on), ranks_(&ranks), attempt_(&attempt) {}

  /// What it finds goes into the contender's status.
  void run(std::span<const std::size_t> counts) {
    const plan::comparison& compared = attempt_->compared();
    for (const std::size_t count : counts) {
      for (int copy = 0; copy < 3; ++copy)
        order_.push_back(&calls_.emplace_back(*job_, *ranks_, compared, count));
    }
    // The arena may move while it grows, which it does only the first time.
    if (!allocate() || !allocate()) return;
    job_->guard().enter(system::phase::prepare);
    registry::transport_instance& instance = *job_->transport_for(*ranks_, compared, 0);
    calls_.back().buffers.register_with(instance, 0);
    const auto runs = compared.contenders[0].runs->prepare(instance, *ranks_->group, compared.call,
                                                           attempt_->allocator_of(0));
    // An error must not run the destructor of the state, which is collective.
    job_->guard().or_end_job([&] {
      const int n = compared.call.ranks;
      const std::array slow{n - 1, 0, n / 2, (n - 1) / 2};
      // A round for every two counts, so that a check of few counts stays quick.
      for (std::size_t round = 0; round < std::min(counts.size() / 2, slow.size()) && attempt_->live(0);
           ++round) {
        shuffle();
        make_calls(*runs, instance, ranks_->group->rank() == slow[round] && n != 1);
        check_calls();
      }
    });
  }

 private:
  struct one_call {
    one_call(job& on, const participants& ranks, plan::comparison largest, std::size_t count)
        : compared(std::move(largest)), buffers(on, ranks, compared) {
      compared.call.count = count;
    }

    plan::comparison compared;
    comparison_buffers buffers;
    registry::batch arguments{};
  };

  bool allocate() {
    job_->guard().enter(system::phase::buffers);
    validate::workspace_request request{.shift = attempt_->compared().calling.shift,
                                        .salt = static_cast<std::uint32_t>(job_->method().seed)};
    for (one_call& call : calls_) {
      if (!attempt_->live(0)) break;
      request.salt += 1000;
      attempt_->statuses().retire(0, model::case_status::skipped,
                                  call.buffers.allocate(request, {0}).shortage);
      request.start = round_up(call.buffers.of(0).end(), validate::page_bytes);
    }
    return attempt_->live(0);
  }

  /// Not std::shuffle, whose order may differ between the ranks' standard libraries.
  void shuffle() {
    for (std::size_t i = 1; i < order_.size(); ++i)
      std::swap(order_[i], order_[mix(job_->method().seed, ++draws_) % (i + 1)]);
  }

  /// A rank that only arrives late holds the others up. One that is interrupted within a call is still at
  /// work on it while they begin the next.
  void make_calls(registry::prepared_algorithm& runs, registry::transport_instance& instance, bool slow) {
    for (one_call* call : order_) {
      call->buffers.resume(0);
      call->arguments = call->buffers.begin(0);
    }
    job_->guard().enter(system::phase::arrive);
    ranks_->everyone->barrier();
    instance.drop_leftovers();
    ranks_->everyone->barrier();
    std::optional<system::interruptions> pauses;
    if (slow) pauses.emplace();
    for (const one_call* call : order_) {
      job_->guard().enter(system::phase::call);
      runs.queue(call->arguments, 0, call->compared.call.count);
    }
    runs.wait();
    pauses.reset();
    attempt_->take_returned_error(0, runs);
    job_->guard().enter(system::phase::leave);
    instance.meet(*ranks_->everyone);
  }

  void check_calls() {
    job_->guard().enter(system::phase::buffers);
    attempt_->statuses().record_fault(0, device_watch::failed_call(attempt_->memory_of(0)));
    for (std::size_t i = 0; i < order_.size(); ++i) {
      order_[i]->buffers.resume(0);
      if (const auto wrong = order_[i]->buffers.finish(0, validate::handover::usual))
        attempt_->statuses().record_fault(
            0, concat(validate::describe(*wrong, order_[i]->compared.call), around(i)));
      if (const std::string beyond_bound = order_[i]->buffers.judge_errors(0); !beyond_bound.empty())
        attempt_->statuses().record_fault(0, beyond_bound + around(i));
    }
    attempt_->settle_faults();
  }

  [[nodiscard]] std::string around(std::size_t i) const {
    return concat("; the call had count ", order_[i]->compared.call.count,
                  i == 0 ? "" : concat(", the one before ", order_[i - 1]->compared.call.count),
                  i + 1 == order_.size() ? "" : concat(", the next ", order_[i + 1]->compared.call.count));
  }

  job* job_;
  participants* ranks_;
  prepared_comparison* attempt_;
  std::list<one_call> calls_;
  std::vector<one_call*> order_;
  std::uint64_t draws_ = 0;
};

}  // namespace collbench::detail::measure
