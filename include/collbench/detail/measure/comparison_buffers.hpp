// The buffers that a comparison's contenders share on one rank: one workspace for each kind of memory.
#pragma once

#include <collbench/detail/measure/job.hpp>
#include <collbench/detail/validate/workspace.hpp>
#include <collbench/memory/host_free.hpp>

namespace collbench::detail::measure {

class comparison_buffers {
 public:
  struct allocation {
    std::size_t calls = 0;  ///< That a sample will make.
    std::string shortage;   ///< Empty if every rank has room.
  };

  comparison_buffers(job& on, const participants& ranks, const plan::comparison& compared)
      : job_(&on), participants_(&ranks), compared_(&compared), shares_(compared.contenders.size()) {}

  /// Collective over the participants. Replaces the buffers with those for the `live` contenders.
  allocation allocate(validate::workspace_request request, const std::vector<std::size_t>& live) {
    registrations_.clear();
    request.together = compared_->calling.together;
    request.calls = round_up(request.calls, request.together);
    request.call = compared_->call;
    request.inputs = compared_->inputs;
    request.seed = job_->method().seed;
    while (compared_->inputs && errors_.size() < shares_.size())
      errors_.emplace_back(compared_->contenders[errors_.size()].runs->tolerance(compared_->call));
    request.rank = participants_->group->rank();
    std::vector<const memory_traits*> kinds;
    for (const std::size_t m : live) {
      request.calls = validate::calls_per_sample(*compared_->collective, request, *kind_of(m));
      add_once(kinds, kind_of(m));
    }
    workspaces_.clear();
    for (const memory_traits* kind : kinds) add_workspace(*kind, request, live);

    // No rank touches its pages before all are known to have room.
    const std::size_t stored = validate::stream_store::bytes_for(*compared_->collective, request);
    std::string shortage = first_shortage([stored](memory_space& memory, validate::workspace& w) {
      return w.end() + stored <= memory.capacity();
    });
    if (shortage.empty() && !live.empty()) shortage = add_streams(request, stored);
    if (shortage.empty())
      shortage =
          first_shortage([](memory_space& memory, validate::workspace& w) { return w.allocate_in(memory); });
    return {request.calls, shortage};
  }

  /// Registers contender `m`'s buffers with its transport, once, if the options ask for that. Collective.
  void register_with(registry::transport_instance& instance, std::size_t m) {
    if (compared_->calling.registered == buffer_registration::none) return;
    for (const auto& [known, handle] : registrations_) {
      if (known == &instance) return;
    }
    registrations_.emplace_back(&instance,
                                instance.register_buffers(of(m).arena(), compared_->calling.registered));
  }

  [[nodiscard]] const validate::workspace& of(std::size_t m) const {
    return workspaces_[shares_[m].workspace].second;
  }

  registry::batch begin(std::size_t m) { return changeable(m).begin(shares_[m].layout); }
  std::optional<validate::wrong_element> finish(std::size_t m, validate::handover calling) {
    return changeable(m).finish(shares_[m].layout, calling);
  }

  /// After finish(): how contender `m` has left its bound on real-valued inputs; empty if it has not.
  std::string judge_errors(std::size_t m) {
    return errors_.empty() ? "" : errors_[m].add(changeable(m).take_errors());
  }

  /// Null on exact inputs.
  [[nodiscard]] const validate::error_tally* errors_of(std::size_t m) const {
    return errors_.empty() ? nullptr : &errors_[m];
  }

  void restore(std::size_t m) { changeable(m).restore(); }
  void resume(std::size_t m) { changeable(m).resume(); }

  void renew_inputs() {
    for (auto& [kind, w] : workspaces_) w.renew();
  }

 private:
  /// A contender's workspace, and its number among the contenders there.
  struct share {
    std::size_t workspace = 0;
    std::size_t layout = 0;
  };

  [[nodiscard]] const memory_traits* kind_of(std::size_t m) const {
    return compared_->contenders[m].runs->transport.memory;
  }
  validate::workspace& changeable(std::size_t m) { return workspaces_[shares_[m].workspace].second; }

  void add_workspace(const memory_traits& kind, const validate::workspace_request& request,
                     const std::vector<std::size_t>& live) {
    std::vector<validate::buffer_needs> needs;
    for (const std::size_t m : live) {
      if (kind_of(m) != &kind) continue;
      const registry::contender& c = *compared_->contenders[m].runs;
      shares_[m] = {workspaces_.size(), needs.size()};
      needs.push_back({c.scratch_count(compared_->call), c.answers_in_input(compared_->call, request.rank),
                       c.tolerance(compared_->call)});
    }
    validate::workspace& w = workspaces_
                                 .emplace_back(&kind, validate::workspace(*compared_->collective, request,
                                                                          needs, kind, job_->tables()))
                                 .second;
    if (compared_->calling.registered != buffer_registration::window) return;
    const double longest = participants_->everyone->largest(static_cast<double>(w.bytes())).value;
    w.pad_to(round_up(static_cast<std::size_t>(longest), validate::page_bytes));
  }

  /// Returns why the case cannot run on its inputs, on every rank.
  std::string add_streams(const validate::workspace_request& request, std::size_t bytes) {
    if (!request.inputs) {
      job_->streams().clear();
      return {};
    }
    const system::communicator& everyone = *participants_->everyone;
    // They are computed on the host, whatever memory the buffers are in. Asking what is free takes a while.
    const bool fits = bytes < 256_MiB ||
                      bytes <= free_host_memory() / static_cast<std::size_t>(job_->control().host().size());
    if (std::string shortage =
            everyone.first_complaint(fits ? "" : "the reference does not fit in the free host memory");
        !shortage.empty())
      return shortage;
    const validate::case_streams streams =
        job_->streams().of(*compared_->collective, request, participants_->group.get());
    for (auto& [kind, w] : workspaces_) w.use(streams);
    return everyone.first_complaint(streams.refusal);
  }

  std::string first_shortage(const std::function<bool(memory_space&, validate::workspace&)>& fits) {
    std::string shortage;
    for (auto& [kind, w] : workspaces_) {
      if (!fits(job_->memory(kind), w))
        shortage = concat("the buffers do not fit in the free ", kind->name, " memory");
    }
    return participants_->everyone->first_complaint(shortage);
  }

  job* job_;
  const participants* participants_;
  const plan::comparison* compared_;
  std::vector<share> shares_;
  std::vector<validate::error_tally> errors_;  ///< By contender, over all allocations.
  std::vector<std::pair<const memory_traits*, validate::workspace>> workspaces_;
  std::vector<std::pair<const registry::transport_instance*, std::shared_ptr<void>>> registrations_;
};

}  // namespace collbench::detail::measure
