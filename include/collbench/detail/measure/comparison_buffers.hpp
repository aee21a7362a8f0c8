// The buffers that a comparison's contenders share on one rank: one workspace for each kind of memory
// and each allocator.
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
    request.symmetric = compared_->calling.registered == buffer_registration::window;
    for (const std::size_t m : live) {
      request.calls = validate::calls_per_sample(*compared_->collective, request, *kind_of(m));
      request.symmetric = request.symmetric || supplier_of(m) != nullptr;
    }
    workspaces_.clear();
    for (const std::size_t m : live) add_contender(m, request, live);

    // No rank touches its pages before all are known to have room.
    const std::size_t stored = validate::stream_store::bytes_for(*compared_->collective, request);
    std::string shortage = first_shortage(stored);
    if (shortage.empty() && !live.empty()) shortage = add_streams(request, stored);
    if (shortage.empty()) shortage = take_memory();
    return {request.calls, shortage};
  }

  /// Collective over the participants. Gives the allocators their memory back.
  void release() {
    registrations_.clear();
    for (const auto& each : participants_->allocators) each->release();
  }

  /// Registers contender `m`'s buffers with its transport, once, if the options ask for that, together with
  /// those of other cases that lie before them in the arena. Collective.
  void register_with(registry::transport_instance& instance, std::size_t m) {
    if (compared_->calling.registered == buffer_registration::none) return;
    for (const registration& known : registrations_) {
      if (known.with == &instance && known.workspace == shares_[m].workspace) return;
    }
    const validate::workspace& w = of(m);
    const std::span<std::byte> whole(w.arena().data() - (w.end() - w.bytes()), w.end());
    registrations_.push_back(
        {&instance, shares_[m].workspace, instance.register_buffers(whole, compared_->calling.registered)});
  }

  /// The allocator that contender `m` names; null if there is none, or if it has refused the group.
  [[nodiscard]] allocator_instance* own_allocator(std::size_t m) const {
    return participants_->allocator_for(
        compared_->contenders[m].runs->allocator(compared_->calling.registered));
  }

  /// Where contender `m`'s buffers come from; null for ordinary memory. One that names no allocator shares
  /// that of the others. If they name several, it takes no side.
  [[nodiscard]] allocator_instance* supplier_of(std::size_t m) const {
    if (allocator_instance* own = own_allocator(m)) return own;
    allocator_instance* only = nullptr;
    for (std::size_t other = 0; other < shares_.size(); ++other) {
      allocator_instance* theirs = kind_of(other) == kind_of(m) ? own_allocator(other) : nullptr;
      if (theirs == nullptr || theirs->spec().exclusive) continue;
      if (only != nullptr && only != theirs) return nullptr;
      only = theirs;
    }
    return only;
  }

  [[nodiscard]] const validate::workspace& of(std::size_t m) const {
    return workspaces_[shares_[m].workspace].buffers;
  }

  registry::batch begin(std::size_t m) { return changeable(m).begin(shares_[m].layout); }
  std::optional<validate::wrong_element> finish(std::size_t m, validate::handover how) {
    return changeable(m).finish(shares_[m].layout, how);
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
  void withhold_inputs(std::size_t m) { changeable(m).withhold_inputs(); }
  void restore_inputs(std::size_t m) { changeable(m).restore_inputs(); }
  void supply_inputs(std::size_t m) { changeable(m).supply_inputs(); }

  void renew_inputs() {
    for (placed_workspace& w : workspaces_) w.buffers.renew();
  }

 private:
  /// A contender's workspace, and its number among the contenders there.
  struct share {
    std::size_t workspace = 0;
    std::size_t layout = 0;
  };

  struct placed_workspace {
    const memory_traits* kind;
    allocator_instance* supplier;  ///< Null for ordinary memory.
    validate::workspace buffers;
  };

  struct registration {
    const registry::transport_instance* with;
    std::size_t workspace;
    std::shared_ptr<void> handle;
  };

  [[nodiscard]] const memory_traits* kind_of(std::size_t m) const {
    return compared_->contenders[m].runs->transport.memory;
  }
  validate::workspace& changeable(std::size_t m) { return workspaces_[shares_[m].workspace].buffers; }

  /// The workspaces of one kind of memory are laid out alike, for all the contenders on that kind. So none
  /// has the better layout, and the memory can fill and check any of them without loading it anew.
  void add_contender(std::size_t m, const validate::workspace_request& request,
                     const std::vector<std::size_t>& live) {
    const memory_traits* kind = kind_of(m);
    allocator_instance* supplier = supplier_of(m);
    std::vector<validate::buffer_needs> needs;
    for (const std::size_t other : live) {
      if (kind_of(other) != kind) continue;
      if (other == m) shares_[m].layout = needs.size();
      const registry::contender& c = *compared_->contenders[other].runs;
      needs.push_back({c.scratch_count(compared_->call), c.answers_in_input(compared_->call, request.rank),
                       c.tolerance(compared_->call)});
    }
    std::size_t& number = shares_[m].workspace;
    for (number = 0; number < workspaces_.size(); ++number) {
      if (workspaces_[number].kind == kind && workspaces_[number].supplier == supplier) return;
    }
    workspaces_.push_back(
        {kind, supplier, validate::workspace(*compared_->collective, request, needs, *kind, job_->tables())});
    // The ordinary arena of an earlier case would take the allocator's room.
    if (supplier != nullptr && supplier->held() == 0) job_->memory(kind).start_afresh(false);
  }

  /// Returns why the case cannot run on its inputs, on every rank.
  std::string add_streams(const validate::workspace_request& request, std::size_t bytes) {
    if (!request.inputs) {
      job_->streams().clear();
      return {};
    }
    const system::communicator& everyone = *participants_->everyone;
    const memory_traits* kind = workspaces_.front().kind;
    bool on_device = validate::stream_store::can_draw(*kind, *compared_->collective, request);
    for (const placed_workspace& w : workspaces_) on_device = on_device && w.kind == kind;
    // Asking what is free takes a while.
    const bool fits = on_device || bytes < 256_MiB ||
                      bytes <= free_host_memory() / static_cast<std::size_t>(job_->control().host().size());
    if (std::string shortage =
            everyone.first_complaint(fits ? "" : "the reference does not fit in the free host memory");
        !shortage.empty())
      return shortage;
    const validate::case_streams streams =
        job_->streams().of(*compared_->collective, request, participants_->group.get(),
                           on_device ? &job_->memory(kind) : nullptr);
    for (placed_workspace& w : workspaces_) w.buffers.use(streams);
    return everyone.first_complaint(streams.refusal);
  }

  static std::string no_room_in(const memory_traits& kind) {
    return concat("the buffers do not fit in the free ", kind.name, " memory");
  }

  /// Beside the workspaces, each kind of memory must hold `stored` bytes.
  [[nodiscard]] std::string first_shortage(std::size_t stored) const {
    std::string shortage;
    for (const placed_workspace& w : workspaces_) {
      std::size_t needed = stored;
      std::size_t capacity = job_->memory(w.kind).capacity();
      for (const placed_workspace& other : workspaces_) {
        if (other.kind != w.kind) continue;
        needed += other.buffers.end();
        // A GPU's capacity follows what is free at the moment, and the host's does not.
        if (other.supplier != nullptr && w.kind->on_gpu()) capacity += other.supplier->held();
      }
      if (needed > capacity) shortage = no_room_in(*w.kind);
    }
    return participants_->everyone->first_complaint(shortage);
  }

  std::string take_memory() {
    std::string shortage;
    for (auto& [kind, supplier, buffers] : workspaces_) {
      memory_space& memory = job_->memory(kind);
      if (supplier == nullptr) {
        if (!buffers.allocate_in(memory)) shortage = no_room_in(*kind);
      } else if (std::string reason = supplier->reserve(buffers.end()); !reason.empty()) {
        shortage = std::move(reason);
      } else if (!buffers.place_in(memory, supplier->arena())) {
        shortage = no_room_in(*kind);
      }
    }
    return participants_->everyone->first_complaint(shortage);
  }

  job* job_;
  const participants* participants_;
  const plan::comparison* compared_;
  std::vector<share> shares_;
  std::vector<validate::error_tally> errors_;  ///< By contender, over all allocations.
  std::vector<placed_workspace> workspaces_;
  std::vector<registration> registrations_;
};

}  // namespace collbench::detail::measure
