// An allocator behind an interface without templates.
#pragma once

#include <collbench/memory/allocator.hpp>

namespace collbench::detail::registry {

struct allocator_spec {
  std::string_view name;
  type_id type;
  bool exclusive;  ///< Contenders that did not ask for its memory must not get it.
  std::string (*refuses)(const group& ranks);
  void* (*create)(const group& ranks);
  void (*destroy)(void* self);
  void* (*allocate)(void* self, std::size_t bytes);
  void (*release)(void* self, void* data);
};

template <class A>
concept has_refuses = requires { &A::refuses; };

template <class A>
concept refuses_groups = requires(const group& ranks) { std::string(A::refuses(ranks)); };

template <class A>
concept has_exclusive = requires { &A::exclusive; };

template <buffer_allocator A>
inline constexpr allocator_spec allocator_spec_of{
    .name = A::name,
    .type = type_id_of<A>,
    .exclusive = []() -> bool {
      if constexpr (has_exclusive<A>) return A::exclusive;
      return false;
    }(),
    .refuses = []([[maybe_unused]] const group& ranks) -> std::string {
      if constexpr (refuses_groups<A>) return std::string(A::refuses(ranks));
      return {};
    },
    .create = [](const group& ranks) -> void* { return new A(ranks); },
    .destroy = [](void* self) { delete static_cast<A*>(self); },
    .allocate = [](void* self, std::size_t bytes) -> void* { return static_cast<A*>(self)->allocate(bytes); },
    .release = [](void* self, void* data) { static_cast<A*>(self)->release(data); }};

template <class A>
constexpr const allocator_spec* checked_allocator() {
  constexpr bool is_allocator = buffer_allocator<A>;
  static_assert(is_allocator,
                "collbench: an allocator needs a name, a constructor from const group&, void* "
                "allocate(std::size_t) and release(void*)");
  constexpr bool refuses_fits = !has_refuses<A> || refuses_groups<A>;
  static_assert(refuses_fits,
                "collbench: an allocator's refuses must be static std::string refuses(const group&)");
  if constexpr (is_allocator) return &allocator_spec_of<A>;
  return nullptr;
}

/// What an algorithm or a transport names in `buffers_from`; null if it names none.
template <class Owner>
constexpr const allocator_spec* allocator_of() {
  if constexpr (requires { typename Owner::buffers_from; })
    return checked_allocator<typename Owner::buffers_from>();
  return nullptr;
}

template <class X>
constexpr const allocator_spec* registered_allocator_of() {
  if constexpr (requires { typename X::registered_buffers_from; })
    return checked_allocator<typename X::registered_buffers_from>();
  return nullptr;
}

}  // namespace collbench::detail::registry
