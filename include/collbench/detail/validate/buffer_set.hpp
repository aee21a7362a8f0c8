// Where one call's buffers and guard zones lie, and what each byte holds before and after the call.
#pragma once

#include <algorithm>
#include <collbench/core/collective.hpp>
#include <collbench/detail/util/units.hpp>
#include <collbench/memory/pattern.hpp>
#include <cstddef>
#include <span>
#include <vector>

namespace collbench::detail::validate {

inline constexpr std::size_t page_bytes = 4096;
inline constexpr std::size_t least_guard = 64;
inline constexpr std::size_t most_guard = 256;

struct extent {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// Places buffers one after another, with a guard zone on either side of each.
class buffer_set_builder {
 public:
  /// `shift` moves every buffer off its alignment.
  buffer_set_builder(std::size_t alignment, std::size_t shift) : alignment_(alignment), shift_(shift) {}

  /// What follows lies where it would if the buffer had `room` bytes.
  extent place(std::size_t bytes, std::size_t room = 0) {
    room = std::max(room, bytes);
    if (room >= page_bytes) alignment_ = page_bytes;
    const std::size_t begin = round_up(end_of_room_ + least_guard, alignment_) + shift_;
    const std::size_t behind_last = guards_.empty() ? 0 : std::min(end_ + most_guard, begin);
    if (!guards_.empty()) guards_.back().end = behind_last;
    guards_.push_back({std::max(behind_last, begin - std::min(begin, most_guard)), begin});
    end_ = begin + bytes;
    end_of_room_ = begin + room;
    guards_.push_back({end_, end_ + least_guard});
    return {begin, end_};
  }

  [[nodiscard]] const std::vector<extent>& guards() const { return guards_; }
  [[nodiscard]] std::size_t size() const { return round_up(end_of_room_ + least_guard, alignment_); }

 private:
  std::size_t alignment_;
  std::size_t shift_;
  std::size_t end_ = 0;
  std::size_t end_of_room_ = 0;
  std::vector<extent> guards_;
};

struct painted {
  extent where;
  pattern with;
};

/// Stretches in ascending order that do not overlap.
using layer = std::vector<painted>;

inline pattern pattern_at(const layer& stretches, std::size_t offset) {
  const auto found = std::partition_point(stretches.begin(), stretches.end(),
                                          [offset](const painted& p) { return p.where.end <= offset; });
  if (found == stretches.end() || offset < found->where.begin) return {};
  return {found->with.table, found->with.key, found->with.from + offset - found->where.begin};
}

struct slot_layers {
  layer guards{};
  layer input{};
  layer poison{};
  layer output{};
  bool input_survives = true;
};

/// Cuts a slot wherever any layer starts or ends. The input covers poison, and the output covers input.
inline std::vector<segment> segments_of(const slot_layers& layers) {
  std::vector<std::size_t> cuts;
  for (const layer* stretches : {&layers.guards, &layers.input, &layers.poison, &layers.output}) {
    for (const painted& p : *stretches) cuts.insert(cuts.end(), {p.where.begin, p.where.end});
  }
  std::sort(cuts.begin(), cuts.end());
  const auto either = [](pattern top, pattern below) { return top.table != pattern::none ? top : below; };
  std::vector<segment> segments;
  for (std::size_t i = 1; i < cuts.size(); ++i) {
    const std::size_t at = cuts[i - 1];
    const pattern guard = pattern_at(layers.guards, at);
    const pattern input = pattern_at(layers.input, at);
    const segment s{.offset = at,
                    .bytes = cuts[i] - at,
                    .before = either(input, either(pattern_at(layers.poison, at), guard)),
                    .after = either(pattern_at(layers.output, at),
                                    either(layers.input_survives ? input : pattern{}, guard)),
                    .is_input = input.table != pattern::none};
    if (s.bytes != 0 && s.before.table != pattern::none) segments.push_back(s);
  }
  return segments;
}

}  // namespace collbench::detail::validate
