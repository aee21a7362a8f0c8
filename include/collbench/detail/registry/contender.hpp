// One transport with one algorithm for one collective, behind an interface without templates.
#pragma once

#include <collbench/algorithm/function.hpp>
#include <collbench/algorithm/native.hpp>
#include <collbench/algorithm/parameters.hpp>
#include <collbench/algorithm/split_phase.hpp>
#include <collbench/detail/registry/prepared_algorithm.hpp>
#include <collbench/detail/registry/transport_instance.hpp>
#include <collbench/detail/util/type_id.hpp>
#include <memory>
#include <string>
#include <utility>

namespace collbench::detail::registry {

template <class A>
inline constexpr call_form form_of = std::same_as<A, native> || std::same_as<A, vendor> ? call_form::native
                                     : std::same_as<A, nonblocking> ? call_form::nonblocking
                                     : std::same_as<A, persistent>  ? call_form::persistent
                                                                    : call_form::other;

template <class A>
concept form_of_native = form_of<A> != call_form::other && !std::same_as<A, vendor>;

class contender {
 public:
  contender(const transport_spec& carried_by, type_id of_algorithm, std::string name, std::string full_name,
            bool vendors, call_form calls)
      : transport(carried_by),
        type(of_algorithm),
        algorithm(std::move(name)),
        label(std::move(full_name)),
        is_vendor(vendors),
        is_native(calls != call_form::other),
        form(calls) {}
  contender(const contender&) = delete;
  contender& operator=(const contender&) = delete;
  virtual ~contender() = default;

  /// Why it cannot run this case; empty if it can. `largest` counts the largest buffer's elements.
  [[nodiscard]] virtual std::string refusal(const shape& s, std::size_t largest,
                                            buffer_registration registered) const = 0;
  [[nodiscard]] virtual std::size_t scratch_count(const shape& s) const = 0;
  [[nodiscard]] virtual algorithm_traits traits() const = 0;

  /// What the algorithm names in `buffers_from`; null if it names none.
  [[nodiscard]] virtual const allocator_spec* algorithms_allocator() const = 0;

  [[nodiscard]] const allocator_spec* transports_allocator(buffer_registration registered) const {
    const bool replaced =
        registered != buffer_registration::none && transport.registered_allocator != nullptr;
    return replaced ? transport.registered_allocator : transport.allocator;
  }

  /// Where its buffers must come from; null if any memory of the transport's kind will do.
  [[nodiscard]] const allocator_spec* allocator(buffer_registration registered) const {
    const allocator_spec* own = algorithms_allocator();
    return own != nullptr ? own : transports_allocator(registered);
  }

  /// The RMS error that it may have, over the RMS of the true result. It is 0 unless the algorithm is lossy.
  [[nodiscard]] double tolerance(const shape& s) const {
    const double stated = stated_tolerance(s);
    // An output of zeros would be within a tolerance of 1.
    if (exceeds(stated, 1) || stated == 1 || stated < 0)
      throw usage_error(concat("the tolerance of ", label, " must be from 0 to below 1; write 2% as 0.02"));
    return stated;
  }

  /// Whether the output is the start of the input buffer, and not where the collective has it.
  [[nodiscard]] virtual bool answers_in_input(const shape& s, int rank) const = 0;

  /// The refusal that only a connected transport can make. Collective.
  [[nodiscard]] virtual std::string declines(transport_instance& connected,
                                             const case_request& request) const = 0;
  [[nodiscard]] virtual std::unique_ptr<prepared_algorithm> prepare(transport_instance& connected,
                                                                    const group& ranks, const shape& s,
                                                                    allocator_ref supplier) const = 0;

  /// The same with each "name=value" applied to its parameters.
  [[nodiscard]] virtual std::shared_ptr<contender> with(std::span<const std::string> parameters) const = 0;

  [[nodiscard, gnu::noinline]] std::shared_ptr<contender> copy() const {
    std::shared_ptr<contender> same = with({});
    same->label = label;
    same->options = options;
    return same;
  }

  /// The vendor's algorithm that it forces, if any.
  [[nodiscard, gnu::noinline]] std::optional<vendor_choice> choice(std::string_view collective) const {
    if (!is_vendor) return std::nullopt;
    return vendor_choice{collective, algorithm.substr(algorithm.find(':') + 1)};
  }

  [[nodiscard]] case_request request_for(std::string_view collective, const shape& s, std::size_t largest,
                                         buffer_registration registered) const {
    return {s, largest, form, registered, choice(collective)};
  }

  /// The transport's name with its settings, as --transport takes them: ucx:TLS=posix+self.
  [[nodiscard, gnu::noinline]] std::string transport_name() const {
    std::string name(transport.name);
    for (const setting& s : options) name += concat(":", s.key, "=", join(split(s.value, ','), "+"));
    return name;
  }

  const transport_spec& transport;
  const type_id type;  ///< The algorithm's.
  const std::string algorithm;
  std::string label;  ///< The algorithm's name with its parameters.
  const bool is_vendor;
  const bool is_native;  ///< One call of the transport's own collective, in whatever form.
  const call_form form;
  settings options;

 private:
  [[nodiscard]] virtual double stated_tolerance(const shape& s) const = 0;
};

using contender_ptr = std::shared_ptr<const contender>;

/// `A` can be one of the forms of `native` without fitting: such a contender only gives its reason.
template <transport X, collective C, named_algorithm A>
class contender_for final : public contender {
  static constexpr bool runs = algorithm_for<A, X, C>;

 public:
  explicit contender_for(A instance)
      : contender(transport_spec_of<X>, type_id_of<A>, std::string(instance.name), label_of(instance),
                  std::same_as<A, vendor>, form_of<A>),
        algorithm_(std::move(instance)) {
    if constexpr (std::derived_from<A, function_settings>)
      algorithm_.among_neighbours = C::division == block_for::neighbour;
  }

  [[nodiscard]] std::string refusal(const shape& s, std::size_t largest,
                                    buffer_registration registered) const override {
    if (!runs)
      return concat(X::name, " has no ", has_native<X, C> ? algorithm + " " : "", C::name, " of its own");
    std::string reason = objection_of<C>(algorithm_, s);
    if (reason.empty()) reason = refusal_of<X, C>(request_for(C::name, s, largest, registered));
    if constexpr (runs && std::derived_from<A, function_settings>) {
      if (reason.empty()) reason = A::template signature_refusal<X, C>(s, largest);
    }
    // An existing function brings its own arithmetic.
    constexpr bool portable = form_of<A> == call_form::other && !requires { algorithm_.also_in_place(); };
    if (reason.empty() && portable && s.op != reduction::none && !X::memory::reduces(s.type)) {
      reason = concat(X::memory::traits.name, " memory cannot reduce ", info(s.type).name);
    }
    // Whoever registers an algorithm for op::avg itself has seen to the division.
    if (reason.empty() && portable && s.op == reduction::avg && !fixed_operator<typename C::operator_type>)
      reason = "portable algorithms have no avg";
    return reason;
  }

  [[nodiscard]] std::size_t scratch_count(const shape& s) const override {
    return scratch_count_of<C>(algorithm_, s);
  }

  [[nodiscard]] algorithm_traits traits() const override { return traits_of_algorithm<X, C>(algorithm_); }

  [[nodiscard]] const allocator_spec* algorithms_allocator() const override { return allocator_of<A>(); }

  [[nodiscard]] bool answers_in_input([[maybe_unused]] const shape& s,
                                      [[maybe_unused]] int rank) const override {
    if constexpr (may_answer_in_input<X, C>) {
      return X::answers_in_input(C{}, s, rank);
    } else {
      return false;
    }
  }

  [[nodiscard]] std::string declines([[maybe_unused]] transport_instance& connected,
                                     [[maybe_unused]] const case_request& request) const override {
    if constexpr (may_decline<X, C>) return std::string(instance_of(connected).declines(C{}, request));
    return {};
  }

  [[nodiscard]] std::unique_ptr<prepared_algorithm> prepare(
      [[maybe_unused]] transport_instance& connected, [[maybe_unused]] const group& ranks,
      [[maybe_unused]] const shape& s, [[maybe_unused]] allocator_ref supplier) const override {
    if constexpr (runs) {
      return std::unique_ptr<prepared_algorithm>(
          new prepared_algorithm_for<X, C, A>(algorithm_, instance_of(connected), ranks, s, supplier));
    } else {
      throw error(refusal(s, 0, buffer_registration::none));
    }
  }

  [[nodiscard]] std::shared_ptr<contender> with(std::span<const std::string> parameters) const override {
    A changed = algorithm_;
    for (const std::string& parameter : parameters) set_parameter(changed, parameter);
    return make(std::move(changed));
  }

  /// Through the base, so that each algorithm does not instantiate a control block of its own.
  static std::shared_ptr<contender> make(A instance) {
    return std::shared_ptr<contender>(static_cast<contender*>(new contender_for(std::move(instance))));
  }

 private:
  [[nodiscard]] double stated_tolerance([[maybe_unused]] const shape& s) const override {
    if constexpr (requires { algorithm_.tolerance(C{}, s); }) {
      return algorithm_.tolerance(C{}, s);
    } else if constexpr (requires { algorithm_.tolerance(s); }) {
      return algorithm_.tolerance(s);
    } else {
      return 0;
    }
  }

  static X& instance_of(transport_instance& connected) {
    return static_cast<transport_instance_for<X>&>(connected).instance;
  }

  A algorithm_;
};

}  // namespace collbench::detail::registry
