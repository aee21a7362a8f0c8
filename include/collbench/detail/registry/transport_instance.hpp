// A transport behind an interface without templates.
#pragma once

#include <collbench/detail/registry/allocator_spec.hpp>
#include <collbench/detail/registry/hooks.hpp>
#include <memory>
#include <optional>
#include <string>

namespace collbench::detail::registry {

template <class X>
concept has_gpu_stream = X::memory::traits.on_gpu() && requires(X& x) {
  { x.stream() } -> std::convertible_to<void*>;
};

/// Gives the library a moment to move its data along.
template <transport X>
void poll_on([[maybe_unused]] X& instance) {
  if constexpr (polls<X>) instance.poll();
}

/// A barrier among `ranks`, during which this rank's last messages can still reach their peers.
template <transport X>
void meet_on([[maybe_unused]] X& instance, const group& ranks) {
  if constexpr (needs_polling<X> && polls<X>) {
    ranks.barrier_while([](void* self) { static_cast<X*>(self)->poll(); }, &instance);
  } else {
    ranks.barrier();
  }
}

/// All the work of a call is on its stream, or a graph could not capture it.
template <class X>
concept runs_on_stream = captures_calls<X> && requires(X& x, std::span<std::byte> bytes) {
  X::memory::overwrite(bytes, x.stream());
};

/// A connected transport, which the runner keeps from case to case.
class transport_instance {
 public:
  transport_instance() = default;
  transport_instance(const transport_instance&) = delete;
  transport_instance& operator=(const transport_instance&) = delete;
  virtual ~transport_instance() = default;

  virtual void meet(const group& ranks) = 0;
  [[nodiscard]] virtual bool polls_while_meeting() const = 0;

  /// Clears away what earlier contenders left in it.
  virtual void drop_leftovers() = 0;

  /// Tells it which allocator supplies the buffers of the next case.
  virtual void use_allocator(allocator_ref allocator) = 0;

  /// Overwrites the bytes right behind the calls that are queued, if it runs them on a stream.
  virtual void queue_overwrite(std::span<std::byte> bytes) = 0;

  /// Registers memory with the library for as long as the result lives. Collective.
  virtual std::shared_ptr<void> register_buffers(std::span<std::byte> memory, buffer_registration how) = 0;

  /// Runs the calls, and returns what the library says that it chose for them.
  virtual std::vector<std::string> choices_during(const action& calls) = 0;
};

template <transport X>
class transport_instance_for final : public transport_instance {
 public:
  template <class... Arguments>
  explicit transport_instance_for(Arguments&... arguments) : instance(arguments...) {}

  void meet(const group& ranks) override { meet_on(instance, ranks); }

  [[nodiscard]] bool polls_while_meeting() const override { return needs_polling<X>; }

  void drop_leftovers() override {
    if constexpr (drops_leftovers<X>) instance.drop_leftovers();
  }

  void use_allocator([[maybe_unused]] allocator_ref allocator) override {
    if constexpr (uses_allocator<X>) {
      using own = typename X::buffers_from;
      if (allocator.type == type_id_of<own>) instance.use_allocator(allocator.as<own>());
    }
  }

  void queue_overwrite([[maybe_unused]] std::span<std::byte> bytes) override {
    if constexpr (runs_on_stream<X>) X::memory::overwrite(bytes, instance.stream());
  }

  std::shared_ptr<void> register_buffers([[maybe_unused]] std::span<std::byte> memory,
                                         [[maybe_unused]] buffer_registration how) override {
    if constexpr (registers_buffers<X>) return instance.register_buffers(memory, how);
    return {};
  }

  std::vector<std::string> choices_during([[maybe_unused]] const action& calls) override {
    if constexpr (tells_choices<X>) return instance.choices_during(calls);
    return {};
  }

  X instance;
};

using transport_ptr = std::shared_ptr<transport_instance>;

struct connection_request {
  const group& ranks;
  memory_space& memory;
  const settings& options;
  std::optional<vendor_choice> forced;
};

struct transport_spec {
  std::string_view name;
  std::string_view family;  ///< What --transport calls it beside --memory: mpi for mpi_cuda.
  const memory_traits* memory;
  bool takes_settings;
  bool groups;
  bool captures;
  bool registers;
  bool tells_choices;
  bool has_stream;
  const allocator_spec* allocator;
  const allocator_spec* registered_allocator;  ///< Takes the other's place under -R.
  std::unique_ptr<memory_space> (*open_memory)(const memory_request& request);
  std::string (*version)();

  /// Throws a usage_error unless it can run so on this rank. Its memory is open by then.
  void (*require_usable)(const settings& options);
  transport_ptr (*connect)(const connection_request& request);
};

template <transport X>
transport_ptr connect(const connection_request& r) {
  [[maybe_unused]] auto& space = static_cast<typename X::memory&>(r.memory);
  const auto make = [&r](auto&... more) {
    return transport_ptr(static_cast<transport_instance*>(new transport_instance_for<X>(r.ranks, more...)));
  };
  if constexpr (has_vendor_algorithms<X>) {
    if (r.forced) return make(space, *r.forced);
  }
  if constexpr (configurable<X>) {
    return make(space, r.options);
  } else if constexpr (std::constructible_from<X, const group&, typename X::memory&>) {
    return make(space);
  } else {
    return make();
  }
}

constexpr std::string_view family_name(std::string_view name, std::string_view memory) {
  if (!name.ends_with(memory)) return name;
  const std::string_view rest = name.substr(0, name.size() - memory.size());
  return rest.ends_with('_') ? rest.substr(0, rest.size() - 1) : name;
}

template <transport X>
inline constexpr transport_spec transport_spec_of{
    .name = X::name,
    .family = family_name(X::name, X::memory::traits.name),
    .memory = &X::memory::traits,
    .takes_settings = configurable<X>,
    .groups = groups_calls<X>,
    .captures = captures_calls<X>,
    .registers = registers_buffers<X>,
    .tells_choices = tells_choices<X>,
    .has_stream = has_gpu_stream<X>,
    .allocator = allocator_of<X>(),
    .registered_allocator = registered_allocator_of<X>(),
    .open_memory = [](const memory_request& request) -> std::unique_ptr<memory_space> {
      return std::make_unique<typename X::memory>(request);
    },
    .version = []() -> std::string {
      if constexpr (tells_version<X>) return std::string(X::version());
      return {};
    },
    .require_usable =
        []([[maybe_unused]] const settings& options) {
          if constexpr (checks_settings<X>) X::require_usable(options);
        },
    .connect = connect<X>};

}  // namespace collbench::detail::registry
