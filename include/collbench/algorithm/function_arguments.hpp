// Fits a call's arguments to the parameters of an existing function.
#pragma once

#include <algorithm>
#include <array>
#include <collbench/core/collective.hpp>
#include <cstring>
#include <functional>
#include <limits>
#include <string>
#include <tuple>
#include <utility>

namespace collbench::detail {

/// A count, in whatever integer type the function has for it. A generic lambda gets a `Usual`.
template <std::integral Usual>
struct count_argument {
  std::size_t value;
};

/// An array of counts in the function's own type. A case's first call makes it, which is never timed.
struct stored_counts {
  std::vector<std::byte> bytes;
  std::size_t for_count = SIZE_MAX;
};

/// An array of counts or offsets. Without `values`, each of its entries is the call's `count`.
struct counts_argument {
  const int* values;
  std::size_t size;
  std::size_t count;
  stored_counts* stored;

  template <std::integral Integer>
  [[nodiscard]] Integer* as() const {
    if (std::exchange(stored->for_count, count) != count) {
      stored->bytes.resize(std::max<std::size_t>(size, 1) * sizeof(Integer));
      for (std::size_t i = 0; i < size; ++i) {
        const auto entry = values == nullptr ? static_cast<Integer>(count) : static_cast<Integer>(values[i]);
        std::memcpy(stored->bytes.data() + i * sizeof(Integer), &entry, sizeof(Integer));
      }
    }
    return reinterpret_cast<Integer*>(stored->bytes.data());
  }
};

/// What a signature may need beside the call.
struct function_caller {
  int rank = 0;
  int size = 1;
  std::array<stored_counts, 4> arrays{};
};

/// Older C code takes its input without const. Validation catches a write to it.
template <collective C>
auto writable_input(const call<C>& a) {
  return const_cast<decltype(a.out.data())>(a.in.data());
}

/// A signature gives the arguments that come before the handles, and says which cases they cannot express.
struct plain_signature {
  template <collective C>
  static auto arguments(const call<C>& a, function_caller& /*caller*/) {
    const count_argument<std::size_t> count{a.count};
    if constexpr (C::rooted) {
      return std::tuple(writable_input(a), a.out.data(), count, a.root);
    } else {
      return std::tuple(writable_input(a), a.out.data(), count);
    }
  }

  static std::string refusal(const shape& /*s*/) { return {}; }
};

template <class... Signatures>
struct signature_list {};

struct unknown_parameter {};

template <class Function>
struct parameter_list {
  template <std::size_t>
  using at = unknown_parameter;
};
template <class R, class... Parameters>
struct parameter_list<std::function<R(Parameters...)>> {
  template <std::size_t I>
  using at = std::remove_cvref_t<
      std::tuple_element_t<std::min(I, sizeof...(Parameters)), std::tuple<Parameters..., unknown_parameter>>>;
};

template <class F>
auto parameters_of_function() {
  if constexpr (requires(F f) { std::function(f); }) {
    return parameter_list<decltype(std::function(std::declval<F>()))>{};
  } else {
    return parameter_list<void>{};
  }
}

template <class F, std::size_t I>
using parameter_of = typename decltype(parameters_of_function<F>())::template at<I>;

/// How an `Argument` is passed to a `Parameter`, and the largest count that arrives unchanged.
template <class Parameter, class Argument>
struct passing {
  static constexpr std::size_t largest_count = SIZE_MAX;
  static Argument pass(Argument argument) { return argument; }
};

template <std::integral Parameter, class Usual>
struct passing<Parameter, count_argument<Usual>> {
  static constexpr auto largest_count = static_cast<std::size_t>(std::numeric_limits<Parameter>::max());
  static Parameter pass(count_argument<Usual> count) { return static_cast<Parameter>(count.value); }
};

template <std::integral Entry>
struct passing<Entry*, counts_argument> {
  static constexpr auto largest_count = static_cast<std::size_t>(std::numeric_limits<Entry>::max());
  static Entry* pass(const counts_argument& counts) { return counts.as<std::remove_const_t<Entry>>(); }
};

template <class Usual>
struct passing<unknown_parameter, count_argument<Usual>> : passing<Usual, count_argument<Usual>> {};
template <>
struct passing<unknown_parameter, counts_argument> : passing<const int*, counts_argument> {};

/// Calls `f(arguments..., handles)`. They are passed whole, as a communicator and a stream, or as the pointer
/// that they own. The first parameter only ranks the three ways.
template <class F, class Handles, class... Arguments>
auto call_with(int /*first*/, F& f, Handles& handles, Arguments... arguments)
    -> decltype(f(arguments..., handles)) {
  return f(arguments..., handles);
}
template <class F, class Handles, class... Arguments>
auto call_with(long /*later*/, F& f, Handles& handles, Arguments... arguments)
    -> decltype(f(arguments..., handles.comm, handles.stream)) {
  return f(arguments..., handles.comm, handles.stream);
}
template <class F, class Handles, class... Arguments>
auto call_with(long /*later*/, F& f, Handles& handles, Arguments... arguments)
    -> decltype(f(arguments..., handles.get())) {
  return f(arguments..., handles.get());
}

template <class F, class Arguments, class Positions = std::make_index_sequence<std::tuple_size_v<Arguments>>>
struct fitted_call;

template <class F, class... Arguments, std::size_t... I>
struct fitted_call<F, std::tuple<Arguments...>, std::index_sequence<I...>> {
  static constexpr std::size_t largest_count =
      std::min({std::size_t{SIZE_MAX}, passing<parameter_of<F, I>, Arguments>::largest_count...});

  template <class Handles>
  static auto make(F& f, Handles& handles, [[maybe_unused]] const std::tuple<Arguments...>& all)
      -> decltype(call_with(0, f, handles,
                            passing<parameter_of<F, I>, Arguments>::pass(std::get<I>(all))...)) {
    return call_with(0, f, handles, passing<parameter_of<F, I>, Arguments>::pass(std::get<I>(all))...);
  }
};

template <class F, class Signature, class C>
using call_by = fitted_call<F, decltype(Signature::arguments(std::declval<const call<C>&>(),
                                                             std::declval<function_caller&>()))>;

template <class F, class Signature, class C, class Handles>
concept has_signature = requires(F& f, Handles& handles, const call<C>& a, function_caller& caller) {
  call_by<F, Signature, C>::make(f, handles, Signature::arguments(a, caller));
};

struct no_signature {};

template <class F, class C, class Handles>
no_signature first_signature(signature_list<> /*none*/) {
  return {};
}

template <class F, class C, class Handles, class First, class... Others>
auto first_signature(signature_list<First, Others...> /*candidates*/) {
  if constexpr (has_signature<F, First, C, Handles>) {
    return First{};
  } else {
    return first_signature<F, C, Handles>(signature_list<Others...>{});
  }
}

/// A transport lists its library's own as `signatures`.
template <class F, class X, class C, class Handles>
auto find_signature() {
  if constexpr (has_signature<F, plain_signature, C, Handles>) {
    return plain_signature{};
  } else if constexpr (requires { typename X::signatures; }) {
    return first_signature<F, C, Handles>(typename X::signatures{});
  } else {
    return no_signature{};
  }
}

}  // namespace collbench::detail
