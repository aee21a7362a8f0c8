// An existing function on a library's own handles, as an algorithm.
#pragma once

#include <collbench/algorithm/algorithm.hpp>
#include <collbench/algorithm/condition.hpp>
#include <collbench/algorithm/function_arguments.hpp>
#include <string>
#include <type_traits>
#include <utility>

namespace collbench {
namespace detail {

/// All that is said about a function, whatever its type.
struct function_settings {
  struct requirement {
    std::function<bool(const shape&)> met;
    std::string refusal;
  };

  std::string name;
  bool capturable = true;
  std::size_t needs_alignment = 1;
  bool works_in_place = false;
  bool among_neighbours = false;  ///< Its collective runs on a graph.
  double stated_tolerance = 0;
  std::vector<requirement> requirements{};
};

/// The function takes the transport's handles as they are.
struct same_handles {};

template <class Make, class X>
struct handles_for {
  using type = decltype(call_with(0, std::declval<Make&>(),
                                  std::declval<typename handles_for<same_handles, X>::type&>()));
};
template <class X>
struct handles_for<same_handles, X> {
  using type = decltype(std::declval<comm<X>&>().backend());
};

template <class F, class Make, class X, class C>
using signature_of = decltype(find_signature<F, X, C, typename handles_for<Make, X>::type>());

template <class F, class Make, class X, class C>
concept callable_on =
    requires(X& x) { x.backend(); } && !std::same_as<signature_of<F, Make, X, C>, no_signature>;

}  // namespace detail

/// Wraps a function with the signature of the transport's library, or `f(in, out, count, handles...)` with a
/// root after the count. A result other than zero, which is success in MPI, NCCL and CUDA alike, fails the
/// case.
template <std::copy_constructible F, std::copy_constructible Make = detail::same_handles>
class existing : public detail::function_settings {
  static constexpr bool makes_handles = !std::same_as<Make, detail::same_handles>;

 public:
  static constexpr bool state_serves_smaller_counts = true;

  existing(std::string label, F function, Make make = {})
      : function_settings{.name = std::move(label)}, function_(std::move(function)), make_(std::move(make)) {}

  /// Says that the function also works in place, as its signature expresses that.
  [[nodiscard]] existing also_in_place() const {
    existing copy = *this;
    copy.works_in_place = true;
    return copy;
  }

  /// Says that the function cannot be captured in a CUDA graph.
  [[nodiscard]] existing not_capturable() const {
    existing copy = *this;
    copy.capturable = false;
    return copy;
  }

  /// Says that `in` and `out` must be multiples of `bytes`.
  [[nodiscard]] existing aligned_to(std::size_t bytes) const {
    existing copy = *this;
    copy.needs_alignment = bytes;
    return copy;
  }

  /// Says that the function is lossy: its RMS error may be that share of the true result's RMS.
  [[nodiscard]] existing within(double share) const {
    existing copy = *this;
    copy.stated_tolerance = share;
    return copy;
  }

  /// Skips the cases that fail any of the conditions. Every rank must get the same answers.
  template <class... Conditions>
    requires(std::same_as<std::invoke_result_t<Conditions&, const shape&>, bool> && ...)
  [[nodiscard]] existing only_if(Conditions... conditions) const {
    existing copy = *this;
    (copy.requirements.push_back({conditions, refusal_for(conditions)}), ...);
    return copy;
  }

  /// The function gets what `make` returns for the transport's handles, in their place. That is made before
  /// each case, outside the clock, and destroyed after it.
  template <std::copy_constructible Other>
  [[nodiscard]] existing<F, Other> on(Other make) const {
    existing<F, Other> copy(name, function_, std::move(make));
    static_cast<function_settings&>(copy) = *this;
    return copy;
  }

  [[nodiscard]] double tolerance(const shape& /*s*/) const { return stated_tolerance; }

  [[nodiscard]] std::string supports(const shape& s) const {
    for (const requirement& each : requirements) {
      if (!each.met(s)) return each.refusal;
    }
    return s.in_place() && !works_in_place ? "the function was registered without also_in_place()" : "";
  }

  /// Why the function's parameters cannot express the case. `largest` counts the largest buffer's elements.
  template <transport X, collective C>
  [[nodiscard]] static std::string signature_refusal(const shape& s, std::size_t largest) {
    using signature = detail::signature_of<F, Make, X, C>;
    if ((C::uneven ? largest : s.count) > detail::call_by<F, signature, C>::largest_count)
      return "the count is beyond the function's count parameter";
    return signature::refusal(s);
  }

  template <transport X>
  auto prepare(comm<X>& c, const shape& /*s*/) {
    caller_ = {.rank = c.rank(), .size = c.size()};
    if constexpr (makes_handles) {
      auto handles = handles_of(c);
      return detail::call_with(0, make_, handles);
    } else {
      return detail::no_state{};
    }
  }

  template <transport X, collective C, class Made>
    requires detail::callable_on<F, Make, X, C>
  void operator()(comm<X>& c, const call<C>& a, [[maybe_unused]] Made& made) {
    if constexpr (makes_handles) {
      call_on(made, c, a);
    } else {
      auto handles = handles_of(c);
      call_on(handles, c, a);
    }
  }

 private:
  template <transport X>
  [[nodiscard]] auto handles_of(const comm<X>& c) const {
    if constexpr (requires { c.link().graph(); }) {
      if (among_neighbours) return c.link().graph();
    }
    return c.backend();
  }

  template <class Condition>
  static std::string refusal_for([[maybe_unused]] const Condition& test) {
    if constexpr (std::same_as<Condition, detail::named_condition>) {
      return detail::concat("the function needs ", test.needs);
    } else {
      return "a condition of only_if does not hold";
    }
  }

  template <class Handles, transport X, collective C>
  void call_on(Handles& handles, [[maybe_unused]] comm<X>& c, const call<C>& a) {
    using signature = detail::signature_of<F, Make, X, C>;
    const auto invoke = [&] {
      return detail::call_by<F, signature, C>::make(function_, handles, signature::arguments(a, caller_));
    };
    using result = decltype(invoke());
    if constexpr (std::same_as<result, int> || std::is_enum_v<result>) {
      // An exception would leave a group or a capture of NCCL's open.
      if (const int code = static_cast<int>(invoke()); code != 0) recorder_of(c).returned_error = code;
    } else {
      invoke();
    }
  }

  F function_;
  Make make_;
  detail::function_caller caller_;
};

}  // namespace collbench
