// A part of a buffer in a transport's memory.
#pragma once

#include <collbench/core/datatype.hpp>
#include <collbench/detail/util/error.hpp>
#include <collbench/detail/util/text.hpp>
#include <cstddef>
#include <span>
#include <type_traits>

namespace collbench {

namespace detail {
[[noreturn, gnu::cold, gnu::noinline]] inline void throw_outside_view(std::size_t offset, std::size_t count,
                                                                      std::size_t size) {
  throw error(
      concat("a slice of ", count, " elements from index ", offset, " lies outside a view of ", size));
}
[[noreturn, gnu::cold, gnu::noinline]] inline void throw_view_on_gpu() {
  throw error(
      "a view of GPU memory was used as a range on the host; give its data() to a kernel, or use comm's copy "
      "and reduce");
}
}  // namespace detail

/// A run of elements in a transport's memory. On the host it is a range, if its type is fixed.
template <class T>
  requires element<std::remove_const_t<T>>
class view {
  static constexpr bool typed = fixed_element<std::remove_const_t<T>>;
  using untyped = std::conditional_t<std::is_const_v<T>, const void, void>;
  using byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;

 public:
  using pointer = std::conditional_t<typed, T*, untyped*>;

  view() = default;
  view(untyped* data, std::size_t size, datatype type, bool on_gpu = false)
      : data_(static_cast<byte*>(data)), size_(size), type_(type), on_gpu_(on_gpu) {}

  template <class Mutable>
    requires(std::same_as<const Mutable, T> && !std::is_const_v<Mutable>)
  view(view<Mutable> other) : view(other.data(), other.size(), other.type(), other.on_gpu()) {}

  [[nodiscard]] pointer data() const { return static_cast<pointer>(static_cast<untyped*>(data_)); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::size_t bytes() const { return size_ * info(type()).width; }
  [[nodiscard]] bool on_gpu() const { return on_gpu_; }

  [[nodiscard]] T* begin() const
    requires typed
  {
    if (on_gpu_) detail::throw_view_on_gpu();
    return data();
  }

  [[nodiscard]] T* end() const
    requires typed
  {
    return begin() + size_;
  }

  [[nodiscard]] T& operator[](std::size_t index) const
    requires typed
  {
    return begin()[index];
  }

  [[nodiscard]] datatype type() const {
    if constexpr (typed) {
      return datatype_of<std::remove_const_t<T>>();
    } else {
      return type_;
    }
  }

  [[nodiscard]] view slice(std::size_t offset, std::size_t count) const {
    if (offset > size_ || count > size_ - offset) detail::throw_outside_view(offset, count, size_);
    return {data_ + offset * info(type()).width, count, type_, on_gpu_};
  }

  [[nodiscard]] view first(std::size_t count) const { return slice(0, count); }
  [[nodiscard]] view after(std::size_t count) const { return slice(count, size_ - count); }

  /// Part `index` of `parts` whose sizes differ by at most one element, the longer ones first.
  [[nodiscard]] view chunk(int index, int parts) const { return chunks(index, index + 1, parts); }

  /// Parts `begin` up to `end` of `parts`, as one view.
  [[nodiscard]] view chunks(int begin, int end, int parts) const {
    const std::size_t shorter = size_ / static_cast<std::size_t>(parts);
    const std::size_t longer_parts = size_ % static_cast<std::size_t>(parts);
    const auto start = [&](int part) {
      const auto before = static_cast<std::size_t>(part);
      return before * shorter + (before < longer_parts ? before : longer_parts);
    };
    return slice(start(begin), start(end) - start(begin));
  }

  /// Piece `index` when the view is cut every `length` elements; empty beyond the last.
  [[nodiscard]] view piece(std::size_t index, std::size_t length) const {
    const view rest = after(index * length < size_ ? index * length : size_);
    return rest.first(length < rest.size() ? length : rest.size());
  }

 private:
  byte* data_ = nullptr;
  std::size_t size_ = 0;
  datatype type_ = datatype::f32;
  bool on_gpu_ = false;
};

}  // namespace collbench

/// As with a span, its iterators outlive it.
template <class T>
inline constexpr bool std::ranges::enable_borrowed_range<collbench::view<T>> = true;
