// The Algorithm policy, and how its optional members are found.
#pragma once

#include <collbench/algorithm/comm.hpp>
#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>

namespace collbench {
namespace detail {

struct no_state {};

/// What `prepare` returns is kept, and handed to each call as a third argument.
template <class A, transport X>
auto prepared_state(A& algorithm, comm<X>& c, const shape& s) {
  if constexpr (!requires { algorithm.prepare(c, s); }) {
    return no_state{};
  } else if constexpr (std::is_void_v<decltype(algorithm.prepare(c, s))>) {
    algorithm.prepare(c, s);
    return no_state{};
  } else {
    return algorithm.prepare(c, s);
  }
}

template <class A, transport X>
using state_of = decltype(prepared_state(std::declval<A&>(), std::declval<comm<X>&>(), shape{}));

/// An algorithm that ties something to each call's buffers, and gets that as its third argument.
template <class A, class X, class C>
concept binds_buffers = requires(A& algorithm, comm<X>& c, const call<C>& a) { algorithm.bind(c, a); };

template <class A, transport X, collective C>
using binding_of = decltype(std::declval<A&>().bind(std::declval<comm<X>&>(), call<C>{}));

/// An algorithm that serves several collectives may take the collective as a first argument.
template <collective C, class A>
std::size_t scratch_count_of(const A& algorithm, const shape& s) {
  if constexpr (requires { algorithm.scratch_count(C{}, s); }) {
    return algorithm.scratch_count(C{}, s);
  } else if constexpr (requires { algorithm.scratch_count(s); }) {
    return algorithm.scratch_count(s);
  } else {
    return 0;
  }
}

template <collective C, class A>
std::string objection_of(const A& algorithm, const shape& s) {
  const auto as_reason = []<class Answer>(const Answer& answer) -> std::string {
    if constexpr (std::same_as<Answer, bool>) {
      return answer ? "" : "the algorithm does not support it";
    } else if constexpr (std::is_pointer_v<Answer>) {
      return answer == nullptr ? "" : answer;
    } else if constexpr (requires { answer.value_or(""); }) {
      return std::string(answer.value_or(""));
    } else {
      return std::string(answer);
    }
  };
  if constexpr (requires { algorithm.supports(C{}, s); }) {
    return as_reason(algorithm.supports(C{}, s));
  } else if constexpr (requires { algorithm.supports(s); }) {
    return as_reason(algorithm.supports(s));
  } else {
    return {};
  }
}

}  // namespace detail

template <class A>
concept named_algorithm = std::copy_constructible<A> && requires(const A& algorithm) {
  { algorithm.name } -> std::convertible_to<std::string_view>;
};

template <class A, class X, class C>
concept algorithm_for =
    named_algorithm<A> && transport<X> && collective<C> &&
    (std::invocable<A&, comm<X>&, const call<C>&> ||
     std::invocable<A&, comm<X>&, const call<C>&, detail::state_of<A, X>&> || detail::binds_buffers<A, X, C>);

}  // namespace collbench
