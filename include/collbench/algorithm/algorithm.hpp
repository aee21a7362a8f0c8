// The Algorithm policy, and how its optional members are found.
#pragma once

#include <algorithm>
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

/// What an algorithm says about the calls that it can take.
struct algorithm_traits {
  bool serves_smaller_counts = true;  ///< Than the one that it was prepared for.
  bool capturable = true;
  std::size_t alignment = 1;       ///< In bytes, of its input and output.
  std::size_t count_multiple = 1;  ///< A check rounds its own counts up to this.
};

template <transport X, collective C, class A>
algorithm_traits traits_of_algorithm([[maybe_unused]] const A& algorithm) {
  algorithm_traits traits;
  if constexpr (binds_buffers<A, X, C>) {
    traits.serves_smaller_counts = false;
  } else if constexpr (requires { &A::state_serves_smaller_counts; }) {
    static_assert(holds<std::same_as<decltype(&A::state_serves_smaller_counts), const bool*>>,
                  "collbench: an algorithm's state_serves_smaller_counts must be a static constexpr bool");
    traits.serves_smaller_counts = A::state_serves_smaller_counts;
  } else {
    traits.serves_smaller_counts = !requires(A& a, comm<X>& c, const shape& s) { a.prepare(c, s); };
  }
  if constexpr (requires { &A::capturable; }) {
    static_assert(holds<std::integral<decltype(A::capturable)>>,
                  "collbench: an algorithm's capturable must be a static constexpr bool");
    traits.capturable = algorithm.capturable;
  }
  if constexpr (requires { &A::needs_alignment; }) {
    static_assert(holds<std::integral<decltype(A::needs_alignment)>>,
                  "collbench: an algorithm's needs_alignment must be a static constexpr std::size_t");
    traits.alignment = std::max<std::size_t>(static_cast<std::size_t>(algorithm.needs_alignment), 1);
  }
  if constexpr (requires { algorithm.chunks_in_count(); })
    traits.count_multiple = algorithm.chunks_in_count();
  return traits;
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
