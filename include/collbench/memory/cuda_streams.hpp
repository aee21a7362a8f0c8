// Real-valued inputs and their references in a GPU's memory.
#pragma once

#include <algorithm>
#include <collbench/detail/util/units.hpp>
#include <collbench/memory/cuda_handles.hpp>
#include <collbench/memory/cuda_launch.hpp>
#include <utility>
#include <vector>

namespace collbench::detail {

/// Its functions are those of a memory_space, and are complete when they return.
class cuda_streams {
 public:
  explicit cuda_streams(const cuda_stream& queue) : queue_(&queue) {}

  [[nodiscard]] std::size_t bytes() const { return values_.size(); }

  stream_summary summarise(const stream_recipe& recipe) { return draw(recipe, nullptr); }

  std::vector<const std::byte*> place(std::span<const stream_source> streams) {
    constexpr std::size_t alignment = 256;
    std::size_t bytes = 0;
    for (const stream_source& stream : streams) bytes += round_up(stream.bytes(), alignment);
    values_.try_to_grow(bytes);
    if (values_.size() < bytes) return {};
    std::vector<const std::byte*> places;
    std::byte* next = values_.data();
    for (const stream_source& stream : streams) {
      if (!stream.stored.empty()) queue_->copy_and_wait(next, stream.stored.data(), stream.stored.size());
      if (stream.recipe.length != 0) draw(stream.recipe, next);
      places.push_back(std::exchange(next, next + round_up(stream.bytes(), alignment)));
    }
    return places;
  }

  void load(std::span<const stream_segment> segments) {
    device_segments_.grow(segments.size_bytes());
    queue_->copy_and_wait(device_segments_.data(), segments.data(), segments.size_bytes());
    segments_ = segments;
  }

  stream_errors run(const stream_pass& p) {
    std::size_t longest = 1;
    for (const stream_segment& s : segments_.subspan(p.over.first_segment, p.over.segments))
      longest = std::max(longest, visit_of(p, s, 0).count);
    const unsigned blocks = blocks_for(longest);
    const auto slot_groups = static_cast<unsigned>(std::min(p.over.slots, most_blocks / blocks));
    return total_of<stream_errors>(std::size_t{blocks} * slot_groups, [&](stream_errors* of_blocks) {
      return launch_stream_pass(p, reinterpret_cast<stream_segment*>(device_segments_.data()), of_blocks,
                                blocks, slot_groups, queue_->get());
    });
  }

 private:
  static constexpr std::size_t most_blocks = 1024;

  static unsigned blocks_for(std::size_t count) {
    return static_cast<unsigned>(std::min(divide_up(count, 1024), most_blocks));
  }

  stream_summary draw(const stream_recipe& recipe, void* to) {
    stream_recipe on_device = recipe;
    if (const std::uint32_t* const table = recipe.values.normal.magnitudes; table != nullptr) {
      if (normal_table_.size() == 0) {
        normal_table_.grow(normal_table::size * sizeof *table);
        queue_->copy_and_wait(normal_table_.data(), table, normal_table_.size());
      }
      on_device.values.normal.magnitudes = reinterpret_cast<const std::uint32_t*>(normal_table_.data());
    }
    const unsigned blocks = blocks_for(recipe.length);
    return total_of<stream_summary>(blocks, [&](stream_summary* of_blocks) {
      return launch_draw(on_device, to, of_blocks, blocks, queue_->get());
    });
  }

  template <std::copyable Total, std::invocable<Total*> Launch>
  Total total_of(std::size_t blocks, Launch launch) {
    totals_.grow(most_blocks * sizeof(Total));
    check_cuda(launch(reinterpret_cast<Total*>(totals_.data())), "a kernel for real-valued inputs");
    std::vector<Total> of_blocks(blocks);
    queue_->copy_and_wait(of_blocks.data(), totals_.data(), blocks * sizeof(Total));
    Total all;
    for (const Total& part : of_blocks) all.add(part);
    return all;
  }

  const cuda_stream* queue_;
  device_buffer values_;
  device_buffer device_segments_;
  device_buffer totals_;
  device_buffer normal_table_;
  std::span<const stream_segment> segments_;
};

}  // namespace collbench::detail
