// An existing function on a library's own handles, as an algorithm.
#pragma once

#include <collbench/algorithm/comm.hpp>
#include <functional>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>

namespace collbench {
namespace detail {

template <class Signature>
struct third_parameter {
  using type = std::size_t;
};
template <class R, class In, class Out, class Count, class... Rest>
struct third_parameter<std::function<R(In, Out, Count, Rest...)>> {
  using type = std::remove_cvref_t<Count>;
};

/// The type in which `F` takes its count; a generic lambda gets a size_t.
template <class F>
auto count_parameter() {
  if constexpr (requires(F f) { std::function(f); }) {
    return typename third_parameter<decltype(std::function(std::declval<F>()))>::type{};
  } else {
    return std::size_t{};
  }
}

/// Calls `f(arguments..., handles...)`, where the handles are an MPI_Comm, or a communicator and a stream.
template <class F, class Handles, class... Arguments>
auto call_with(F& f, Handles handles, Arguments... arguments) -> decltype(f(arguments..., handles)) {
  return f(arguments..., handles);
}
template <class F, class Handles, class... Arguments>
auto call_with(F& f, Handles handles, Arguments... arguments)
    -> decltype(f(arguments..., handles.comm, handles.stream)) {
  return f(arguments..., handles.comm, handles.stream);
}

template <class F, class X, class C, class... Root>
concept takes_handles = requires(F& f, X& x, call<C> a, Root... root) {
  call_with(f, x.backend(), a.out.data(), a.out.data(), count_parameter<F>(), root...);
};

}  // namespace detail

/// Wraps `f(in, out, count, handles...)`; a rooted collective passes its root after the count.
/// A result other than zero, which is success in MPI, NCCL and CUDA alike, ends the job.
template <std::copy_constructible F>
class existing {
 public:
  existing(std::string label, F function) : name(std::move(label)), function_(std::move(function)) {}

  /// Says that the function also works when `in` and `out` lie in one buffer.
  [[nodiscard]] existing also_in_place() const {
    existing copy = *this;
    copy.in_place_ = true;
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
    copy.tolerance_ = share;
    return copy;
  }

  [[nodiscard]] double tolerance(const shape& /*s*/) const { return tolerance_; }

  [[nodiscard]] std::string supports(const shape& s) const {
    if (s.in_place() && !in_place_) return "the function was registered without also_in_place()";
    if (std::cmp_greater(s.count, std::numeric_limits<count_type>::max()))
      return "the count is beyond the function's count parameter";
    return {};
  }

  template <transport X, collective C>
    requires((C::rooted && detail::takes_handles<F, X, C, int>) ||
             (!C::rooted && detail::takes_handles<F, X, C>))
  void operator()(comm<X>& c, const call<C>& a) {
    // Older C code takes its input without const. Validation catches a write to it.
    auto* in = const_cast<decltype(a.out.data())>(a.in.data());
    const auto invoke = [&] {
      if constexpr (C::rooted) {
        return detail::call_with(function_, c.backend(), in, a.out.data(), static_cast<count_type>(a.count),
                                 a.root);
      } else {
        return detail::call_with(function_, c.backend(), in, a.out.data(), static_cast<count_type>(a.count));
      }
    };
    using result = decltype(invoke());
    if constexpr (std::same_as<result, int> || std::is_enum_v<result>) {
      if (const int code = static_cast<int>(invoke()); code != 0)
        throw error(detail::concat(name, " returned error ", code));
    } else {
      invoke();
    }
  }

  std::string name;
  bool capturable = true;
  std::size_t needs_alignment = 1;

 private:
  using count_type = decltype(detail::count_parameter<F>());

  F function_;
  bool in_place_ = false;
  double tolerance_ = 0;
};

}  // namespace collbench
