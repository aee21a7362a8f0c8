// How a program says what to measure.
#pragma once

#include <collbench/algorithm/fixture.hpp>
#include <collbench/algorithm/function.hpp>
#include <collbench/algorithm/library.hpp>
#include <collbench/binding/inherit.hpp>
#include <collbench/collective/all.hpp>
#include <collbench/detail/registry/registry.hpp>
#include <collbench/topology/world.hpp>
#include <initializer_list>
#include <string>
#include <utility>

namespace collbench {

/// A handle on one registration. Its functions return the handle, so that calls chain.
template <transport X, collective C>
class sweep {
 public:
  explicit sweep(detail::registry::registration& entry) : entry_(&entry) {}

  /// Sizes from `first` up to `last`, each `factor` times the one before.
  sweep bytes(std::size_t first, std::size_t last, std::size_t factor = 2) {
    entry_->range = {.first = first, .last = last, .factor = factor, .step = 0};
    entry_->has_range = true;
    return *this;
  }

  sweep bytes(std::size_t size) { return bytes({size}); }

  /// The sizes in any range. One that is endless is cut off here, and refused when the program runs.
  template <class Range = std::initializer_list<std::size_t>>
    requires requires(Range& range) { static_cast<std::size_t>(*std::begin(range)); }
  sweep bytes(Range&& range) {
    std::vector<std::size_t>& sizes = entry_->sizes ? *entry_->sizes : entry_->sizes.emplace();
    for (auto&& size : std::forward<Range>(range)) {
      sizes.push_back(static_cast<std::size_t>(size));
      if (sizes.size() > detail::registry::most_cases) break;
    }
    return *this;
  }

  /// The contenders, each an algorithm or a range of them. The first is the baseline.
  template <class... As>
  sweep algorithms(As&&... contenders) {
    (enter(std::forward<As>(contenders)), ...);
    return *this;
  }

  /// In place of the registration's one, for policies with parameters, or several.
  template <topology_policy... Ts>
    requires(sizeof...(Ts) > 0)
  sweep topologies(const Ts&... policies) {
    entry_->topologies = {detail::registry::specify_topology(policies)...};
    return *this;
  }

  template <binding_policy... Bs>
    requires(sizeof...(Bs) > 0)
  sweep bindings(const Bs&... policies) {
    entry_->bindings = {detail::registry::specify_binding(policies)...};
    return *this;
  }

  /// The transport with some of its library's options set. Each call adds a contender for each algorithm.
  sweep with(settings options)
    requires configurable<X>
  {
    entry_->variants.push_back(std::move(options));
    return *this;
  }

  /// Real-valued inputs from `generator(rank, index)`, which must give the same number on every rank and in
  /// every call. Each call adds one kind of inputs, and --inputs knows it by its name.
  template <std::copy_constructible F>
    requires std::is_invocable_r_v<double, const F&, int, std::size_t>
  sweep inputs(std::string name, F generator) {
    entry_->inputs.push_back(detail::registry::generated_inputs(std::move(name), std::move(generator)));
    return *this;
  }

  /// Adds a pattern of uneven blocks, written as for --traffic.
  sweep traffic(std::string pattern)
    requires(C::uneven)
  {
    entry_->traffic.push_back({std::move(pattern)});
    return *this;
  }

  /// Adds one in which blocks are in proportion to `weight(from, to, ranks)`. A weight of 0 is no edge.
  template <std::copy_constructible F>
    requires(C::uneven && std::is_invocable_r_v<double, F&, int, int, int>)
  sweep traffic(std::string name, F weight) {
    entry_->traffic.push_back({std::move(name), std::move(weight)});
    return *this;
  }

  /// Adds an existing function on the transport's own handles.
  template <std::copy_constructible F>
  sweep algorithm(std::string name, F function) {
    return algorithms(existing(std::move(name), std::move(function)));
  }

  /// Adds `body(comm, bytes)`, which all ranks run. It may have set_up(comm, bytes) and tear_down(comm).
  template <class F>
    requires std::derived_from<C, any_code>
  sweep code([[maybe_unused]] std::string name, [[maybe_unused]] F body) {
    static_assert(detail::holds<detail::code_for<F, X>>,
                  "collbench: code must be copyable and take (comm<Transport>&, std::size_t bytes); it may "
                  "have the members "
                  "set_up(comm<Transport>&, std::size_t bytes) and tear_down(comm<Transport>&)");
    if constexpr (detail::code_for<F, X>) enter(detail::fixture<X, F>{std::move(name), std::move(body)});
    return *this;
  }

  // Google Benchmark's calls, with its meanings. An argument is a size in bytes.

  sweep* operator->() { return this; }

  sweep Arg(std::int64_t size) {
    entry_->habits.add(size);
    return *this;
  }

  sweep Range(std::int64_t first, std::int64_t last) {
    entry_->habits.add_range(first, last);
    return *this;
  }

  /// For the calls of Range that follow.
  sweep RangeMultiplier(int multiplier) {
    if (entry_->habits.require(multiplier > 1, "RangeMultiplier() takes a number from 2 up"))
      entry_->habits.multiplier = multiplier;
    return *this;
  }

  sweep DenseRange(std::int64_t first, std::int64_t last, int step = 1) {
    entry_->habits.add_dense_range(first, last, step);
    return *this;
  }

  /// A template, so that this header needs none of Google Benchmark's.
  template <detail::registry::time_unit TimeUnit>
  sweep Unit(TimeUnit unit) {
    entry_->habits.settings.unit = static_cast<int>(unit);
    return *this;
  }

  sweep Repetitions(int n) {
    if (entry_->habits.require(n > 0 && n <= 1'000'000, "Repetitions() takes a number from 1 to 1000000"))
      entry_->habits.settings.repetitions = n;
    return *this;
  }

  sweep MinTime(double seconds) {
    if (entry_->habits.require(seconds > 0 && seconds < 1e9, "MinTime() takes a number of seconds above 0"))
      entry_->habits.settings.min_seconds = seconds;
    return *this;
  }

 private:
  template <class Given>
  void enter(Given&& given) {
    using A = std::remove_cvref_t<Given>;
    if constexpr (requires { std::begin(given); }) {
      for (auto&& algorithm : given) enter(algorithm);
    } else if constexpr (!named_algorithm<A>) {
      static_assert(detail::holds<named_algorithm<A>>,
                    "collbench: an algorithm must be copyable and have a name, as in "
                    "static constexpr std::string_view name = \"my_ring\"");
    } else if constexpr (detail::registry::has_wrong_hook<A, X, C>) {
      detail::registry::name_wrong_hook<A, X, C>();
    } else if constexpr (algorithm_for<A, X, C> || detail::registry::form_of_native<A>) {
      entry_->chosen.push_back(detail::registry::contender_for<X, C, A>::make(std::forward<Given>(given)));
    } else if constexpr (requires { given.also_in_place(); }) {
      static_assert(
          detail::holds<algorithm_for<A, X, C>>,
          "collbench: a function must take the parameters of MPI's or NCCL's own collective, or (in, out, "
          "count, handles), with the root after "
          "the count if there is one; the handles are an MPI_Comm, or an ncclComm_t and a cudaStream_t");
    } else {
      static_assert(detail::holds<algorithm_for<A, X, C>>,
                    "collbench: this algorithm has no operator()(comm<Transport>&, "
                    "call<Collective>) for the registered transport and collective");
    }
  }

  detail::registry::registration* entry_;
};

namespace detail::registry {

template <class X, class... Cs>
constexpr bool has_any_native(collective_list<Cs...> /*collectives*/) {
  return (has_native<X, Cs> || ...);
}

template <has_vendor_algorithms X, collective C>
std::vector<contender_ptr> vendor_contenders(bool with_variations) {
  const std::vector<std::string> names = X::tuning::algorithms(C::name, with_variations);
  std::vector<contender_ptr> contenders;
  contenders.reserve(names.size());
  for (const std::string& name : names)
    contenders.push_back(contender_for<X, C, vendor>::make({concat(X::tuning::prefix, ":", name)}));
  return contenders;
}

template <transport X, collective C, topology_policy Topology, binding_policy Binding>
sweep<X, C> add_to(registration_list& entries) {
  require_right_hooks<X>();
  registration& entry = *entries.emplace_back(new registration{
      specify<C>(), &transport_spec_of<X>, {specify_topology<Topology>()}, {specify_binding<Binding>()}});
  // As in Google Benchmark, code without arguments is one case.
  if constexpr (std::derived_from<C, any_code>) entry.range = {.first = 0, .last = 0};
#ifndef __OPTIMIZE__
  entry.optimised = false;
#endif
  const auto offer = [&entry]<class A>(A algorithm) {
    entry.offered.push_back(contender_for<X, C, A>::make(algorithm));
  };
  // Where a library lacks one collective, a stand-in is not timed unasked.
  constexpr bool native_is_default = has_native<X, C> || has_any_native<X>(all_collectives{});
  if constexpr (native_is_default) offer(native{});
  if constexpr (has_nonblocking<X, C>) offer(nonblocking{});
  if constexpr (has_persistent<X, C>) offer(persistent{});
  for_each_library_algorithm<X, C>(offer);
  if constexpr (!native_is_default) {
    if (entry.offered.empty()) offer(native{});
  }
  if constexpr (has_vendor_algorithms<X> && has_native<X, C>) {
    entry.vendors = {X::tuning::prefix, X::tuning::enable, vendor_contenders<X, C>};
  }
  return sweep<X, C>(entry);
}

/// Stands in after a failed static_assert, so that the chained calls add no errors to it.
struct no_sweep {
  no_sweep bytes(auto&&... /*sizes*/) { return {}; }
  no_sweep algorithms(auto&&... /*contenders*/) { return {}; }
  no_sweep traffic(auto&&... /*pattern*/) { return {}; }
  no_sweep code(auto&&... /*body*/) { return {}; }
  no_sweep* operator->() { return this; }
  no_sweep Arg(auto... /*arguments*/) { return {}; }
  no_sweep Range(auto... /*arguments*/) { return {}; }
  no_sweep RangeMultiplier(auto... /*arguments*/) { return {}; }
  no_sweep DenseRange(auto... /*arguments*/) { return {}; }
  no_sweep Unit(auto... /*arguments*/) { return {}; }
  no_sweep Repetitions(auto... /*arguments*/) { return {}; }
  no_sweep MinTime(auto... /*arguments*/) { return {}; }
  no_sweep inputs(auto&&... /*generator*/) { return {}; }
  no_sweep algorithm(auto&&... /*function*/) { return {}; }
};

}  // namespace detail::registry

/// Registers a sweep; COLLBENCH calls this. Unconstrained, so that a mistake gets a sentence.
template <class X, class C, class Topology = topology::world, class Binding = binding::inherit>
auto add() {
  static_assert(detail::holds<transport<X>>,
                "collbench: the first argument must be a transport, with a name, a memory type, "
                "a constructor from const group& and wait()");
  static_assert(
      detail::holds<collective<C>>,
      "collbench: the second argument must be a collective such as all_reduce<float>, derived "
      "from collective_defaults, with a name, buffers(shape, rank), and either expected(shape, rank) or "
      "reference(shape, rank, const reference_call&); only the second goes with operands or further outputs");
  static_assert(detail::holds<topology_policy<Topology>>,
                "collbench: the third argument must be a topology, with a name and "
                "static membership place(const machine&, int rank)");
  static_assert(detail::holds<binding_policy<Binding>>,
                "collbench: the fourth argument must be a binding, with a name and "
                "static cpu_list cpus(const node&, int local_rank)");
  if constexpr (transport<X> && collective<C> && topology_policy<Topology> && binding_policy<Binding>) {
    return detail::registry::add_to<X, C, Topology, Binding>(detail::registry::registrations());
  } else {
    return detail::registry::no_sweep{};
  }
}

enum class runs : std::uint8_t { by_default, on_request };

/// Registers every built-in collective on `X`, for whatever types, operators and sizes the options ask.
/// On request, they run only when --transport names `X`.
template <transport X, runs When = runs::by_default>
std::size_t add_all(detail::registry::registration_list& entries = detail::registry::registrations()) {
  return [&]<class... Cs>(collective_list<Cs...>) {
    ((detail::registry::add_to<X, Cs, topology::world, binding::inherit>(entries),
      entries.back()->on_request = When == runs::on_request),
     ...);
    return sizeof...(Cs);
  }(all_collectives{});
}

}  // namespace collbench
