// An allocator of one group, and the arena that it has supplied.
#pragma once

#include <algorithm>
#include <collbench/detail/registry/allocator_spec.hpp>
#include <collbench/detail/util/text.hpp>
#include <collbench/detail/util/units.hpp>
#include <collbench/detail/validate/buffer_set.hpp>
#include <cstdint>
#include <utility>

namespace collbench::detail::measure {

/// Every function but the accessors is collective over the group.
class allocator_instance {
 public:
  allocator_instance(const registry::allocator_spec& spec, const group& ranks)
      : spec_(&spec), ranks_(&ranks), object_(spec.create(ranks)) {}
  allocator_instance(const allocator_instance&) = delete;
  allocator_instance& operator=(const allocator_instance&) = delete;
  ~allocator_instance() { spec_->destroy(object_); }

  [[nodiscard]] const registry::allocator_spec& spec() const { return *spec_; }
  [[nodiscard]] allocator_ref object() const { return {object_, spec_->type}; }
  [[nodiscard]] std::size_t held() const { return held_; }
  [[nodiscard]] std::byte* arena() const { return static_cast<std::byte*>(data_) + skipped_; }

  /// Makes the arena at least `bytes` long, or returns why it cannot. It starts on a page, and equally far
  /// into every rank's allocation.
  std::string reserve(std::size_t bytes) {
    // The slack lets an overrun end in a guard zone's message and not in a crash.
    const std::size_t wanted = round_up(bytes + 1_MiB, 2_MiB);
    if (wanted <= held_) return {};
    release();
    data_ = spec_->allocate(object_, wanted);
    held_ = wanted;
    constexpr std::size_t page = validate::page_bytes;
    constexpr std::size_t no_room = SIZE_MAX;
    skipped_ = data_ == nullptr ? no_room : (page - reinterpret_cast<std::uintptr_t>(data_) % page) % page;
    const std::vector<std::size_t> of_all = ranks_->all_gather(skipped_);
    const auto [least, most] = std::minmax_element(of_all.begin(), of_all.end());
    if (*least == *most && *most != no_room) return {};
    release();
    return *most == no_room ? concat("the allocator ", spec_->name, " has no room for the buffers")
                            : concat("the memory of the allocator ", spec_->name,
                                     " must start at the same place within a page on every rank");
  }

  void release() {
    if (std::exchange(held_, 0) != 0) spec_->release(object_, std::exchange(data_, nullptr));
    skipped_ = 0;
  }

 private:
  const registry::allocator_spec* spec_;
  const group* ranks_;
  void* object_;
  void* data_ = nullptr;
  std::size_t held_ = 0;
  std::size_t skipped_ = 0;
};

}  // namespace collbench::detail::measure
