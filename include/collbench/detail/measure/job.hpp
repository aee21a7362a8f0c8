// One rank's set-up for a sweep, a check or doctor: all that outlives a case.
#pragma once

#include <collbench/detail/measure/binder.hpp>
#include <collbench/detail/measure/participants.hpp>
#include <collbench/detail/model/network_ceiling.hpp>
#include <collbench/detail/plan/comparison.hpp>
#include <collbench/detail/system/control_plane.hpp>
#include <collbench/detail/system/nvml.hpp>
#include <collbench/detail/system/watchdog.hpp>
#include <collbench/detail/validate/pattern_tables.hpp>
#include <collbench/detail/validate/stream_store.hpp>
#include <list>
#include <map>
#include <memory>

namespace collbench::detail::measure {

/// Prepare the bindings first, since the plan depends on them. Then measure inside watched().
class job {
 public:
  /// Collective over the world; MPI must be running. `method` may still change until watched() begins.
  explicit job(const plan::method_options& method) : method_(&method) {}

  [[nodiscard]] const plan::method_options& method() const { return *method_; }
  [[nodiscard]] const system::control_plane& control() const { return control_; }
  [[nodiscard]] const system::communicator& world() const { return control_.world(); }

  /// Collective over the world. Throws a usage_error on every rank unless every rank can have the binding.
  void prepare_binding(const registry::binding_spec& binding, const registry::transport_spec* on_gpus) {
    if (!binder_) binder_ = std::make_unique<binder>(control_);
    binder_->prepare(binding, on_gpus);
  }

  [[nodiscard]] const placing& placing_of(const registry::binding_spec& binding) const {
    return binder_->of(binding);
  }
  [[nodiscard]] std::map<std::string, placing> placings() const {
    return binder_ ? binder_->all() : std::map<std::string, placing>{};
  }

  /// Collective over the world. Runs `work` under the watchdog, which calls `save` before it ends the job.
  /// The transports and memories are closed afterwards, while a hang is still noticed.
  template <std::invocable F>
  auto watched(system::watchdog::last_words save, F work) {
    guard_ = std::make_unique<system::watchdog>(control_, method_->hang_after(0), std::move(save));
    const std::unique_ptr<job, void (*)(job*)> closer(this, [](job* self) { self->close(); });
    return work();
  }

  // The rest is for use inside watched().

  [[nodiscard]] system::watchdog& guard() { return *guard_; }
  [[nodiscard]] validate::pattern_tables& tables() { return tables_; }
  [[nodiscard]] validate::stream_store& streams() { return streams_; }
  [[nodiscard]] memory_space& memory(const memory_traits* kind) const { return *memories_.at(kind); }

  /// Collective over the world. Opens the transport's memory and has the transport check its options.
  /// It comes before the first case, so that a missing GPU or a bad option stops the job at once.
  void open(const registry::transport_spec& transport, const settings& options) {
    if (!memories_.contains(transport.memory)) {
      guard_->enter(system::phase::connect);
      control_.together([&] {
        memories_[transport.memory] = transport.open_memory(
            {.host = control_.host(), .hosts = control_.hosts(), .share_gpus = method_->share_gpus});
      });
    }
    control_.together([&] { transport.require_usable(options); });
  }

  /// Tells the watchdog what runs next.
  void begin_case(const plan::comparison& compared) {
    std::vector<std::string> names;
    names.reserve(compared.contenders.size());
    for (const plan::planned_contender& m : compared.contenders) names.push_back(m.full_name());
    guard_->begin_case(std::move(names), method_->hang_after(compared.bytes()));
  }

  /// Moves this rank until unbind(). New buffers get their pages under the binding.
  void bind(const registry::binding_spec& binding) {
    binder_->apply(binding);
    if (std::exchange(last_binding_, binding.name) == binding.name) return;
    for (auto& [kind, space] : memories_) space->start_afresh(binding.huge);
  }

  void unbind() { binder_->restore(); }

  /// The NUMA nodes that hold the buffers. Throws if they are not as the binding asks.
  [[nodiscard]] std::vector<int> verify_pages(const registry::binding_spec& binding,
                                              std::span<const std::byte> buffers) const {
    return binder_->verify_pages(binding, buffers);
  }

  /// Collective over the world when the name is new. Only the latest few are kept: each holds communicators.
  participants& participants_for(const std::string& name, membership mine, location at) {
    for (participants& known : participants_) {
      if (known.name == name) return known;
    }
    guard_->enter(system::phase::connect);
    if (participants_.size() == 4) participants_.pop_front();
    return participants_.emplace_back(name, world(), mine, at);
  }

  void forget_participants() {
    guard_->enter(system::phase::connect);
    participants_.clear();
  }

  /// The transport for contender `m`. Collective over the group when it is new. Contenders share it where
  /// they can: on 8 ranks, two duplicates of one MPI communicator differ by 1 to 2% at small sizes.
  const registry::transport_ptr& transport_for(participants& ranks, const plan::comparison& compared,
                                               std::size_t m) {
    const registry::contender& c = *compared.contenders[m].runs;
    std::string key = c.transport_name();
    if (c.is_vendor) key += concat("/", compared.collective->name, "/", c.label);
    registry::transport_ptr& instance = ranks.transports[key];
    if (!instance) {
      guard_->enter(system::phase::connect, m);
      instance = c.transport.connect(
          {*ranks.group, memory(c.transport.memory), c.options, c.choice(compared.collective->name)});
    }
    return instance;
  }

  const system::nvml& management() {
    if (management_) return *management_;
    guard_->enter(system::phase::connect);
    return management_.emplace();
  }

  /// The GPUs that NVML shows to this rank.
  const hardware& gpus() {
    if (gpus_) return *gpus_;
    guard_->enter(system::phase::connect);
    hardware& found = gpus_.emplace();
    system::add_gpus(found, management().gpus());
    return found;
  }

  /// This rank's host, and the GPU and NVLink domain that the transport gives it.
  [[nodiscard]] model::rank_site site_on(const registry::transport_spec& transport) {
    model::rank_site site{.host = control_.job().where(world().rank()).host};
    if (!transport.memory->on_gpu()) return site;
    site.gpu = model::gpu_key(transport.memory->gpu_address(control_.host().rank()));
    if (const auto own = model::gpu_of(gpus(), site)) site.domain = gpus().gpus[*own].domain;
    return site;
  }

  /// Collective over the world. Each rank's NVLink domain, numbered from 0; empty unless all have one.
  [[nodiscard]] std::vector<int> nvlink_domains(const registry::transport_spec& transport) {
    std::vector<std::uint64_t> seen;
    std::vector<int> numbers;
    for (const std::uint64_t domain : world().all_gather(site_on(transport).domain)) {
      if (domain == 0) return {};
      add_once(seen, domain);
      numbers.push_back(static_cast<int>(std::find(seen.begin(), seen.end(), domain) - seen.begin()));
    }
    return numbers;
  }

 private:
  void close() {
    guard_->begin_case({}, method_->hang_after(0));
    forget_participants();
    memories_.clear();
    last_binding_.clear();
    guard_.reset();
  }

  const plan::method_options* method_;
  system::control_plane control_;
  std::unique_ptr<binder> binder_;
  std::unique_ptr<system::watchdog> guard_;
  validate::pattern_tables tables_;
  validate::stream_store streams_;
  std::map<const memory_traits*, std::unique_ptr<memory_space>> memories_;
  std::list<participants> participants_;
  std::string last_binding_;
  std::optional<system::nvml> management_;
  std::optional<hardware> gpus_;
};

}  // namespace collbench::detail::measure
