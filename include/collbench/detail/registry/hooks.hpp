// The optional members of transports and algorithms, and a sentence for one that has the wrong signature.
#pragma once

#include <collbench/algorithm/algorithm.hpp>
#include <collbench/collective/barrier.hpp>
#include <collbench/memory/space.hpp>
#include <functional>
#include <memory>

namespace collbench::detail::registry {

using action = std::function<void()>;

template <class X>
concept polls = requires(X& x) { x.poll(); };

template <class X>
concept drops_leftovers = requires(X& x) { x.drop_leftovers(); };

template <class X>
concept tells_version = requires { std::string(X::version()); };

template <class X>
concept checks_settings = requires(const settings& options) { X::require_usable(options); };

template <class X>
concept groups_calls = requires(X& x, action calls) { x.grouped(calls); };

template <class X>
concept captures_calls = requires(X& x, action calls) { x.capture(calls)(); };

template <class X>
concept tells_choices = requires(X& x, action calls) {
  { x.choices_during(calls) } -> std::convertible_to<std::vector<std::string>>;
};

template <class X>
concept registers_buffers = requires(X& x, std::span<std::byte> memory, buffer_registration how) {
  { x.register_buffers(memory, how) } -> std::convertible_to<std::shared_ptr<void>>;
};

template <class X>
concept uses_allocator = requires(X& x, typename X::buffers_from& allocator) { x.use_allocator(allocator); };

template <class X, class C>
concept may_decline = requires(X& x, const case_request& request) { std::string(x.declines(C{}, request)); };

template <class X, class C>
concept may_answer_in_input = requires(const shape& s) {
  { X::answers_in_input(C{}, s, 0) } -> std::same_as<bool>;
};

/// `&T::name` has such a type when the name is that of one public function that is no template.
template <class Pointer>
concept function_pointer =
    std::is_member_function_pointer_v<Pointer> || std::is_function_v<std::remove_pointer_t<Pointer>>;

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are names
#define COLLBENCH_HAS_FUNCTION(T, name) (requires { requires function_pointer<decltype(&T::name)>; })

/// These hooks are usually templates, whose address cannot be taken. But in a class that derives from both a
/// transport and this, a name is ambiguous exactly when the transport has it.
struct template_hook_names {
  int refuses, declines, answers_in_input, grouped, capture;
};

template <class X>
struct beside_hook_names : std::conditional_t<std::is_final_v<X>, no_state, X>, template_hook_names {};

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are names
#define COLLBENCH_LACKS_NAME(T, name) \
  (!COLLBENCH_HAS_FUNCTION(T, name) && requires { &beside_hook_names<T>::name; })

// A hook may be meant for another collective or transport than the registered one. These stand for any.
struct any_call {
  template <collective C>
  operator call<C>() const;  // NOLINT(google-explicit-constructor)
};
struct any_comm {
  template <transport X>
  operator comm<X>&() const;  // NOLINT(google-explicit-constructor)
};
struct any_collective {
  template <collective C>
  operator C() const;  // NOLINT(google-explicit-constructor)
};

// The condition goes into a variable, so that the compiler does not print it with the sentence.
#define COLLBENCH_REQUIRE(sentence, ...)                            \
  do {                                                              \
    constexpr bool hook_fits = __VA_ARGS__;                         \
    static_assert(hook_fits, "collbench: a transport's " sentence); \
  } while (false)

template <transport X>
void require_right_hooks() {
  COLLBENCH_REQUIRE("exchange must be void exchange(std::span<const transfer>)",
                    !COLLBENCH_HAS_FUNCTION(X, exchange) || point_to_point<X>);
  COLLBENCH_REQUIRE(
      "native must be void native(const call<Collective>&)",
      !COLLBENCH_HAS_FUNCTION(X, native) || requires(X& x) { x.native(any_call{}); });
  COLLBENCH_REQUIRE(
      "start must be void start(const call<Collective>&)",
      !COLLBENCH_HAS_FUNCTION(X, start) || requires(X& x) { x.start(any_call{}); });
  COLLBENCH_REQUIRE(
      "set_up must take const call<Collective>&, and return a pointer to what restart takes",
      !COLLBENCH_HAS_FUNCTION(X, set_up) || requires(X& x) { x.restart(*x.set_up(any_call{})); });
  COLLBENCH_REQUIRE(
      "backend must take no arguments",
      !COLLBENCH_HAS_FUNCTION(X, backend) || requires(X& x) { x.backend(); });
  COLLBENCH_REQUIRE(
      "stream must take no arguments", !COLLBENCH_HAS_FUNCTION(X, stream) || requires(X& x) { x.stream(); });
  COLLBENCH_REQUIRE("on_host must take no arguments, and needs exchange beside it",
                    !COLLBENCH_HAS_FUNCTION(X, on_host) || has_host_level<X>);
  COLLBENCH_REQUIRE("poll must be void poll(), and needs_polling asks for one",
                    !(COLLBENCH_HAS_FUNCTION(X, poll) || needs_polling<X>) || polls<X>);
  COLLBENCH_REQUIRE(
      "needs_polling must be a static constexpr bool",
      !requires { &X::needs_polling; } || has_polling_flag<X>);
  COLLBENCH_REQUIRE("drop_leftovers must be void drop_leftovers()",
                    !COLLBENCH_HAS_FUNCTION(X, drop_leftovers) || drops_leftovers<X>);
  COLLBENCH_REQUIRE(
      "answers_in_input must be static bool answers_in_input(collective auto, const shape&, int rank)",
      COLLBENCH_LACKS_NAME(X, answers_in_input) || may_answer_in_input<X, barrier>);
  COLLBENCH_REQUIRE(
      "refuses must be static std::string refuses(const shape&, std::size_t largest_count, bool native), or "
      "take (collective auto, const case_request&)",
      COLLBENCH_LACKS_NAME(X, refuses) || refuses_shapes<X> || refuses_requests<X, barrier>);
  COLLBENCH_REQUIRE("declines must be std::string declines(collective auto, const case_request&)",
                    COLLBENCH_LACKS_NAME(X, declines) || may_decline<X, barrier>);
  COLLBENCH_REQUIRE("require_usable must be static void require_usable(const settings&)",
                    !COLLBENCH_HAS_FUNCTION(X, require_usable) || checks_settings<X>);
  COLLBENCH_REQUIRE("version must be static std::string version()",
                    !COLLBENCH_HAS_FUNCTION(X, version) || tells_version<X>);
  COLLBENCH_REQUIRE(
      "choices_during must be std::vector<std::string> choices_during(const std::function<void()>&)",
      !COLLBENCH_HAS_FUNCTION(X, choices_during) || tells_choices<X>);
  COLLBENCH_REQUIRE("grouped must be void grouped(const std::function<void()>&)",
                    COLLBENCH_LACKS_NAME(X, grouped) || groups_calls<X>);
  COLLBENCH_REQUIRE("capture must take const std::function<void()>&, and return what replays it when called",
                    COLLBENCH_LACKS_NAME(X, capture) || captures_calls<X>);
  COLLBENCH_REQUIRE(
      "register_buffers must be std::shared_ptr<void> register_buffers(std::span<std::byte>, "
      "buffer_registration)",
      !COLLBENCH_HAS_FUNCTION(X, register_buffers) || registers_buffers<X>);
  COLLBENCH_REQUIRE("use_allocator must be void use_allocator(buffers_from&)",
                    !COLLBENCH_HAS_FUNCTION(X, use_allocator) || uses_allocator<X>);
  COLLBENCH_REQUIRE(
      "tuning must have prefix, enable() and algorithms(collective, with_variations)",
      !requires { typename X::tuning; } || has_tuning<X>);
}

// An algorithm's hook that does not fit is a mistake if it takes another plausible list of arguments, or is a
// plain function that fits no other collective or transport either.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define COLLBENCH_IS_MISTAKE(name, fits_elsewhere)                                                    \
  ((COLLBENCH_HAS_FUNCTION(A, name) && !requires(A& a, const shape& s) { fits_elsewhere; }) ||        \
   requires(A& a) { a.name(); } || requires(A& a) { a.name(shape{}); } ||                             \
   requires(A& a) { a.name(call<C>{}); } || requires(A& a) { a.name(C{}, shape{}); } ||               \
   requires(A& a, comm<X>& c) { a.name(c); } || requires(A& a, comm<X>& c) { a.name(c, shape{}); } || \
   requires(A& a, comm<X>& c) { a.name(c, call<C>{}); } ||                                            \
   requires(A& a, comm<X>& c) { a.name(shape{}, c); } ||                                              \
   requires(A& a, comm<X>& c) { a.name(C{}, c, shape{}); })
// NOLINTEND(bugprone-macro-parentheses)

template <class A, class X, class C>
concept wrong_supports = !requires(const A& a, const shape& s) { a.supports(s); } &&
                         !requires(const A& a, const shape& s) { a.supports(C{}, s); } &&
                         COLLBENCH_IS_MISTAKE(supports, a.supports(any_collective{}, s));

template <class A, class X, class C>
concept wrong_scratch_count = !requires(const A& a, const shape& s) { a.scratch_count(s); } &&
                              !requires(const A& a, const shape& s) { a.scratch_count(C{}, s); } &&
                              COLLBENCH_IS_MISTAKE(scratch_count, a.scratch_count(any_collective{}, s));

template <class A, class X, class C>
concept wrong_tolerance = !requires(const A& a, const shape& s) { a.tolerance(s); } &&
                          !requires(const A& a, const shape& s) { a.tolerance(C{}, s); } &&
                          COLLBENCH_IS_MISTAKE(tolerance, a.tolerance(any_collective{}, s));

template <class A, class X, class C>
concept wrong_prepare = !requires(A& a, comm<X>& c, const shape& s) { a.prepare(c, s); } &&
                        COLLBENCH_IS_MISTAKE(prepare, a.prepare(any_comm{}, s));

template <class A, class X, class C>
concept wrong_bind = !binds_buffers<A, X, C> && COLLBENCH_IS_MISTAKE(bind, a.bind(any_comm{}, any_call{}));

template <class A, class X, class C>
concept has_wrong_hook = wrong_supports<A, X, C> || wrong_scratch_count<A, X, C> || wrong_prepare<A, X, C> ||
                         wrong_bind<A, X, C> || wrong_tolerance<A, X, C>;

template <named_algorithm A, transport X, collective C>
void name_wrong_hook() {
  static_assert(holds<!wrong_supports<A, X, C>>,
                "collbench: an algorithm's supports must be std::string supports(shape), const or static");
  static_assert(holds<!wrong_scratch_count<A, X, C>>,
                "collbench: an algorithm's scratch_count must be std::size_t scratch_count(shape), const or "
                "static");
  static_assert(holds<!wrong_tolerance<A, X, C>>,
                "collbench: an algorithm's tolerance must be double tolerance(shape), const or static");
  static_assert(holds<!wrong_prepare<A, X, C>>,
                "collbench: an algorithm's prepare must take (comm<Transport>&, shape)");
  static_assert(holds<!wrong_bind<A, X, C>>,
                "collbench: an algorithm's bind must take (comm<Transport>&, call<Collective>)");
}

#undef COLLBENCH_IS_MISTAKE
#undef COLLBENCH_REQUIRE
#undef COLLBENCH_LACKS_NAME
#undef COLLBENCH_HAS_FUNCTION

}  // namespace collbench::detail::registry
