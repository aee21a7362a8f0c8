// Memory for the buffers that comes from an algorithm or a transport.
#pragma once

#include <collbench/core/group.hpp>
#include <collbench/detail/util/error.hpp>
#include <collbench/detail/util/type_id.hpp>
#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>

namespace collbench {

/// A group has one of each type, from its first case to its last. All its ranks construct it, allocate and
/// release together, with the same size, and hold one allocation at a time. `allocate` returns null if there
/// is no room, and `release` follows even then.
template <class A>
concept buffer_allocator =
    std::constructible_from<A, const group&> && requires(A& allocator, std::size_t bytes, void* data) {
      { A::name } -> std::convertible_to<std::string_view>;
      { allocator.allocate(bytes) } -> std::convertible_to<void*>;
      allocator.release(data);
    };

namespace detail {

/// An allocator with its type erased.
struct allocator_ref {
  void* object = nullptr;
  type_id type = nullptr;

  template <buffer_allocator A>
  [[nodiscard]] A& as() const {
    if (type != type_id_of<A>) throw_not_named();
    return *static_cast<A*>(object);
  }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] static void throw_not_named() {
    throw error(
        "an algorithm asked for an allocator that neither it nor its transport names in buffers_from");
  }
};

}  // namespace detail
}  // namespace collbench
