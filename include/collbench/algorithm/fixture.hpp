// A program's own code, with its set-up and tear-down, as an algorithm for any_code.
#pragma once

#include <collbench/algorithm/comm.hpp>
#include <collbench/collective/any_code.hpp>
#include <string>

namespace collbench::detail {

// A member with the wrong parameters, or Google Benchmark's spelling, must not be passed over in silence.
template <class F>
concept names_set_up = requires { &F::set_up; } || requires { &F::SetUp; };
template <class F>
concept names_tear_down = requires { &F::tear_down; } || requires { &F::TearDown; };

template <class F, class X>
concept sets_up = requires(F& code, comm<X>& c, std::size_t bytes) { code.set_up(c, bytes); };
template <class F, class X>
concept tears_down = requires(F& code, comm<X>& c) { code.tear_down(c); };

template <class F, class X>
concept code_for = std::copy_constructible<F> && std::invocable<F&, comm<X>&, std::size_t> &&
                   (sets_up<F, X> || !names_set_up<F>) && (tears_down<F, X> || !names_tear_down<F>);

/// One case's copy of the code, from its set-up to its tear-down.
template <transport X, code_for<X> F>
class running_fixture {
 public:
  running_fixture(F code, comm<X>& c, [[maybe_unused]] std::size_t bytes)
      : code_(std::move(code)), comm_(&c) {
    if constexpr (sets_up<F, X>) code_.set_up(c, bytes);
  }
  running_fixture(const running_fixture&) = delete;
  running_fixture& operator=(const running_fixture&) = delete;
  ~running_fixture() {
    if constexpr (tears_down<F, X>) code_.tear_down(*comm_);
  }

  void run(std::size_t bytes) { code_(*comm_, bytes); }

 private:
  F code_;
  comm<X>* comm_;
};

template <transport X, code_for<X> F>
struct fixture {
  std::string name;
  F code;

  [[nodiscard]] running_fixture<X, F> prepare(comm<X>& c, shape s) const { return {code, c, s.count}; }

  template <std::derived_from<any_code> C>
  void operator()(comm<X>& /*c*/, const call<C>& a, running_fixture<X, F>& running) const {
    running.run(a.count);
  }
};

}  // namespace collbench::detail
